//! Who may use each route, page and server function.

/// Who gets in.
#[derive(Clone, Copy)]
pub enum Open {
    Anyone,
    /// In a team, its members.
    SignedIn,
    /// Anyone in their personal workspace, and a team's editors.
    Makers,
    /// Anyone in their personal workspace, and a team's owners.
    Managers,
    /// A link's workspace, moderators and admins.
    Readers,
    /// A link's owner, its team's editors, and admins.
    Editors,
    /// A workspace's members, and admins. Moderators do not see it.
    Members,
    /// The same for changing it, which a viewer may not.
    Colleagues,
    /// Like [`Makers`], but only the owner has a link with the text.
    Replacers,
    /// Like [`SignedIn`], but only the owner has a link with the tag.
    TagReaders,
    /// Like [`Makers`], but not with a key that only creates.
    Changers,
    /// Those [`Editors`] who see the misprints of a shared domain.
    Menders,
    /// Only the owner, or a team's editors: to everyone else the upload does not exist.
    Owner,
    /// A team's owners. A personal workspace has nothing of the kind.
    TeamOwners,
    /// Like [`Managers`], and a key may read it.
    Auditors,
    Moderators,
    Admins,
    /// Those who get in are told that the installation has no such thing, with this status.
    Unset(&'static Open, u16),
    /// In the order of [`Open::statuses`] and of [`Open::in_team`].
    Exactly([u16; 5], [u16; 4]),
}
use Open::*;

pub const OK: u16 = 0;

fn instead_of_ok(statuses: Vec<u16>, other: u16) -> Vec<u16> {
    statuses.into_iter().map(|status| if status == OK { other } else { status }).collect()
}

impl Open {
    /// For: anonymous, another creator, the owner, a moderator, an admin.
    pub fn statuses(self) -> Vec<u16> {
        Vec::from(match self {
            Anyone => [OK; 5],
            SignedIn | Makers | Changers | Managers | Auditors => [401, OK, OK, OK, OK],
            Readers => [401, 404, OK, OK, OK],
            Editors => [401, 404, OK, 403, OK],
            Members | Colleagues => [401, 404, OK, 404, OK],
            Replacers | TagReaders => [401, 422, OK, 422, 422],
            Menders => [401, 404, 403, 403, OK],
            Owner => [401, 404, OK, 404, 404],
            TeamOwners => [401, 422, 422, 422, 422],
            Moderators => [401, 403, 403, OK, OK],
            Admins => [401, 403, 403, 403, OK],
            Exactly(statuses, _) => statuses,
            Unset(open, status) => return instead_of_ok(open.statuses(), status),
        })
    }

    /// At a team's address, for: an outsider, a viewer, an editor, an owner.
    pub fn in_team(self) -> Vec<u16> {
        Vec::from(match self {
            Anyone => [OK; 4],
            SignedIn | Readers | TagReaders | Members => [404, OK, OK, OK],
            Makers | Changers | Editors | Colleagues | Replacers => [404, 403, OK, OK],
            Owner => [404, 404, OK, OK],
            Managers | Auditors | TeamOwners => [404, 403, 403, OK],
            Moderators | Admins | Menders => [404, 403, 403, 403],
            Exactly(_, statuses) => statuses,
            Unset(open, status) => return instead_of_ok(open.in_team(), status),
        })
    }

    /// For the keys of: an outsider, a viewer, an editor, an owner, the service; then an admin's in the team, of scope
    /// write, read and create.
    pub fn with_keys(self) -> Vec<u16> {
        Vec::from(match self {
            Anyone => [OK; 8],
            SignedIn => [OK, OK, OK, OK, OK, OK, OK, 403],
            Makers => [OK, 403, OK, OK, OK, OK, 403, OK],
            Replacers => [422, 403, OK, OK, OK, OK, 403, 403],
            TagReaders => [422, OK, OK, OK, OK, OK, OK, 403],
            Changers => [OK, 403, OK, OK, OK, OK, 403, 403],
            Auditors => [OK, 403, 403, OK, 403, OK, OK, 403],
            Menders => [404, 403, 403, 403, 403, 403, 403, 403],
            Readers | Members => [404, OK, OK, OK, OK, OK, OK, 403],
            Editors | Colleagues => [404, 403, OK, OK, OK, OK, 403, 403],
            _ => [403; 8],
        })
    }
}

/// A body that begins with a question mark is a query.
pub const API: &[(&str, &str, Open)] = &[
    ("POST /v1/links", r#"{"long_url": "https://example.com/"}"#, Makers),
    ("GET /v1/links", "", SignedIn),
    ("GET /v1/links/{code}", "", Readers),
    ("PATCH /v1/links/{code}", r#"{"title": "x"}"#, Editors),
    ("DELETE /v1/links/{code}", "", Editors),
    ("GET /v1/links/{code}/stats", "", Readers),
    ("POST /v1/replacements", r#"{"find": "shop", "replace": "{unique}", "q": "{code}"}"#, Replacers),
    ("GET /v1/replacements/{replacement}", "", Members),
    ("GET /v1/replacements/{replacement}/links", "", Members),
    ("POST /v1/replacements/{replacement}/apply", "", Colleagues),
    ("POST /v1/replacements/{replacement}/undo", "", Colleagues),
    ("GET /v1/stats", "", SignedIn),
    ("GET /v1/stats/links", "", SignedIn),
    ("GET /v1/stats/links.csv", "", SignedIn),
    ("PUT /v1/stats/share", "?tag={tag}", Replacers),
    ("DELETE /v1/stats/share", "?tag={tag}", Changers),
    ("GET /v1/clicks.csv", "", SignedIn),
    ("GET /v1/links/{code}/clicks.csv", "", Readers),
    ("POST /v1/links/{code}/check", "", Editors),
    ("GET /v1/misprints", "", SignedIn),
    ("POST /v1/misprints", r#"{"spelling": "{unique}-pster", "code": "{poster}"}"#, Menders),
    ("GET /v1/qr.zip", "?tag={tag}", TagReaders),
    ("GET /v1/labels.pdf", "?tag={tag}", TagReaders),
    ("GET /v1/links/{code}/qr.pdf", "", Readers),
    ("GET /v1/export", "", SignedIn),
    ("GET /v1/audit", "", Auditors),
    ("GET /v1/audit.csv", "?all=true", Moderators),
    ("GET /v1/domains", "", SignedIn),
    ("POST /v1/domains", r#"{"host": "{unique}.test"}"#, Admins),
    ("GET /v1/domains/{host}", "", Admins),
    ("PATCH /v1/domains/{host}", r#"{"closed": true}"#, Admins),
    ("DELETE /v1/domains/{host}", "", Admins),
    ("GET /v1/moderation/queue", "", Moderators),
    ("GET /v1/moderation/decisions", "", Moderators),
    ("POST /v1/moderation/decisions/{id}/undo", "", Moderators),
    ("POST /v1/reports", r#"{"link": "{code}", "category": "spam"}"#, Anyone),
    ("POST /v1/links/{code}/warn", r#"{"reason": "x"}"#, Moderators),
    ("POST /v1/links/{code}/dismiss", r#"{"reason": "x"}"#, Moderators),
    ("GET /v1/links/{code}/qr.svg", "", Readers),
    ("GET /v1/links/{code}/qr.png", "", Readers),
    ("POST /v1/links/{code}/takedown", r#"{"reason": "x"}"#, Moderators),
    ("POST /v1/links/{code}/reinstate", r#"{"reason": "x"}"#, Moderators),
];

pub const PAGES: &[(&str, &str, Open)] = &[
    ("/", "", SignedIn),
    ("/links/{code}", "", Readers),
    ("/links/{code}/settings", "", Readers),
    ("/links/{code}/rules", "device=iPhone", Readers),
    ("/replace", "", Makers),
    ("/replace/{replacement}", "", Members),
    ("/links/{code}/qr", "", Readers),
    ("/links/{code}/qr.svg", "", Readers),
    ("/links/{code}/qr.png", "", Readers),
    ("/links/{code}/stats.csv", "", Readers),
    ("/links/{code}/qr.pdf", "", Readers),
    ("/links/{code}/clicks.csv", "", Readers),
    ("/qr", "tag={tag}", TagReaders),
    ("/qr.zip", "tag={tag}", TagReaders),
    ("/labels.pdf", "tag={tag}", TagReaders),
    ("/misprints", "", SignedIn),
    ("/overview/links.csv", "", SignedIn),
    ("/overview/clicks.csv", "", SignedIn),
    ("/shared/{token}/links.csv", "", Anyone),
    ("/overview", "", SignedIn),
    ("/overview/stats.csv", "", SignedIn),
    ("/shared/{token}", "", Anyone),
    ("/shared/{token}/stats.csv", "", Anyone),
    ("/import", "", SignedIn),
    ("/import/{upload}", "", Owner),
    ("/import/{upload}/result.csv", "", Owner),
    ("/export", "", SignedIn),
    ("/keys", "", SignedIn),
    ("/docs", "", SignedIn),
    ("/account", "", SignedIn),
    ("/second-factor", "", Exactly([401, OK, OK, OK, OK], [OK; 4])),
    ("/audit", "", Auditors),
    ("/audit.csv", "", Auditors),
    ("/moderation/audit.csv", "", Moderators),
    ("/people", "", Admins),
    ("/people/account", "email=spare@example.com", Admins),
    ("/workspace", "", SignedIn),
    ("/workspaces", "", SignedIn),
    ("/domains", "", Admins),
    ("/domains/{host}", "", Admins),
    ("/moderation", "", Moderators),
    ("/moderation/case", "subject=account:1", Moderators),
    ("/moderation/links", "q=example.com", Moderators),
    ("/moderation/rules", "", Moderators),
    ("/moderation/aliases", "", Admins),
    ("/moderation/audit", "", Moderators),
    ("/system", "", Admins),
    ("/report", "", Anyone),
    ("/login", "", Anyone),
    ("/login/code", "", Unset(&Anyone, 401)),
    ("/auth/oidc/start", "", Unset(&Anyone, 404)),
    ("/auth/oidc/callback", "", Unset(&Anyone, 404)),
    ("/forgot", "", Unset(&Anyone, 404)),
    ("/welcome", "token={token}", Anyone),
    ("/enter", "token={token}", Anyone),
    ("/signup", "", Anyone),
    ("/setup", "token={token}", Anyone),
    ("/invite", "token={token}", Anyone),
    ("/reset", "token={token}", Anyone),
];

pub const FUNCTIONS: &[(&str, &str, Open)] = &[
    ("check_alias", "alias=free-alias", Makers),
    ("create_link", "draft[long_url]=example.com", Makers),
    ("save_link", "code={code}&title=x", Editors),
    ("describe_link", "code={code}&title=x", Editors),
    ("change_destination", "code={code}&long_url=example.com", Editors),
    ("change_expiry", "code={code}&never=true", Editors),
    ("set_disabled", "code={code}&disabled=true", Editors),
    ("save_access", "code={code}&max_clicks=5", Editors),
    ("set_locked", "code={locked}&on=false", Exactly([401, 404, OK, 403, OK], [404, 403, 403, OK])),
    ("save_rule", "code={code}&when[country]=SE&long_url=example.com", Editors),
    ("add_app_stores", "code={code}&ios=example.com", Editors),
    ("add_language", "code={code}&language=de&page=example.com", Editors),
    ("arrange_rule", "{ruled}&number=1&what=remove", Editors),
    ("save_split", "{ruled}&end=true", Editors),
    ("set_forwarding", "code={code}&on=true", Editors),
    ("preview_replacement", "find=shop&replace={unique}&filter[q]={code}", Replacers),
    ("run_replacement", "id={replacement}&undo=true", Colleagues),
    ("set_shared", "code={code}&shared=true", Editors),
    ("set_campaign_shared", "tag={tag}&shared=true", Replacers),
    ("check_link", "code={gated}", Editors),
    ("adopt_misprint", "spelling={unique}-pster&code={poster}", Menders),
    ("set_time_zone", "time_zone=UTC", SignedIn),
    ("delete_link", "code={code}", Editors),
    ("update_links", "codes[0]={code}&what=disable", Editors),
    ("appeal", "code={stopped}&details=x", Editors),
    ("report_link", "link={code}&category=spam", Anyone),
    ("decide", "cases[0]=0+link:{id}&decision=warn&confirmed=true", Moderators),
    ("add_rule", "pattern={unique}.example&allows=false&reason=x&confirmed=true", Moderators),
    ("remove_rule", "pattern={blocked}&confirmed=true", Moderators),
    ("undo_decision", "id={decision}&confirmed=true", Moderators),
    ("set_allow_list_only", "on=false", Admins),
    ("list_word", "word=acme&kind=brand", Admins),
    ("unlist_word", "word=acme", Admins),
    ("grant_name", "name=acme-sale&email=spare@example.com&granted=true", Admins),
    ("preview_upload", "id={upload}", Owner),
    ("import_upload", "id={upload}", Owner),
    ("discard_upload", "id={upload}", Owner),
    ("configure_sharex", "current={password}", SignedIn),
    ("create_key", "name=x&current={password}", SignedIn),
    ("revoke_key", "id={key}", Exactly([401, 404, OK, 404, 404], [404, 404, 404, OK])),
    ("create_workspace", "name=w{unique}", SignedIn),
    ("set_workspaces_open", "on=true", Admins),
    ("add_members", "emails={unique}@example.com&role=viewer", TeamOwners),
    ("uninvite_member", "id=0", TeamOwners),
    ("set_member", "email=spare@example.com&role=editor", TeamOwners),
    ("set_default_domain", "domain=127.0.0.1", Managers),
    ("move_link", "code={code}&to=second", Exactly([401, 404, OK, 403, OK], [404, 403, 422, OK])),
    ("move_links", "to=second", Exactly([401, 404, OK, 404, OK], [404, 403, 403, OK])),
    ("delete_workspace", "", Exactly([401, 422, 422, 422, 422], [404, 403, 403, 409])),
    ("suspend_workspace", "name=second&suspended=false", Moderators),
    ("add_domain", "host={unique}.test", Admins),
    ("save_domain", "host={host}&name=x", Admins),
    ("switch_domain", "host={host}&setting=closed&on=true", Admins),
    ("set_domain_logo", "host={host}", Admins),
    ("remove_domain", "host={host}", Admins),
    ("change_password", "current=plum-orbit-canoe-71&password=plum-orbit-canoe-71", SignedIn),
    ("invite", "email=new@example.com&role=admin", Admins),
    ("withdraw_invitation", "id=0", Admins),
    ("confirm_clock", "", Admins),
    ("resume_aliases", "", Admins),
    ("set_sign_up", "open=true", Admins),
    ("set_role", "email=spare@example.com&role=creator", Admins),
    ("issue_reset_link", "email=spare@example.com", Admins),
    ("hand_over_links", "email=owner@example.com&to=spare@example.com", Admins),
    ("set_deactivated", "email=spare@example.com&deactivated=false", Admins),
    ("set_note", "note=broken&on=false", SignedIn),
    ("end_sessions", "handle=none", SignedIn),
    ("enable_second_factor", "secret=x&code=0&current={password}", Exactly([401, 422, 422, 422, 422], [422; 4])),
    ("replace_recovery_codes", "current={password}", Unset(&SignedIn, 409)),
    ("disable_second_factor", "current={password}", SignedIn),
    ("clear_second_factor", "email=spare@example.com&current={password}", Admins),
    ("require_second_factor", "on=false&current={password}", Admins),
    ("release_account", "email=spare@example.com&current={password}", Unset(&Admins, 404)),
    ("test_oidc", "", Unset(&Admins, 404)),
    ("test_mail", "", Unset(&Admins, 409)),
    ("request_reset", "email=spare@example.com", Unset(&Anyone, 404)),
    ("give_code", "code=0", Unset(&Anyone, 401)),
    // These change who is signed in, so they come last.
    ("sign_in", "email=spare@example.com&password=plum-orbit-canoe-71", Anyone),
    ("sign_up", "email={unique}@example.com&password=plum-orbit-canoe-71", Anyone),
    ("redeem", "token={token}&password=plum-orbit-canoe-71", Anyone),
    ("sign_out", "", Anyone),
];
