//! TOTP, and recovery codes for when its device is lost.

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor},
    audit::Topic,
    ids::AccountId,
    urls::hostname,
};
use linkwren_formats::qr::{Qr, QrFormat, QrOptions, Style};
use linkwren_store::{Conn, Lock, Tx};
use totp_rs::{Builder, Secret, Totp};

use super::{
    Accounts,
    records::{by_email, log, require_own_account},
    sessions::{Client, SignIn, keep_browser},
};
use crate::{
    access::{Action, Resource, authorize, require_session_live},
    audit::AuditContext,
    files::failed,
    secret,
};

const REQUIRED_OPTION: &str = "second_factor_required";
const SECRET_BYTES: usize = 20;
const RECOVERY_CODES: usize = 10;

/// A secret that is on offer. It is stored only once a code has shown that an app has it.
pub struct Enrolment {
    /// In base 32.
    pub secret: String,
    /// An `svg` element.
    pub qr_code: String,
}

fn read_secret(typed: &str) -> Option<Secret> {
    Secret::try_from_base32(typed).ok().filter(|secret| secret.as_bytes().len() == SECRET_BYTES)
}

/// Six digits, for half a minute, and taken for half a minute on either side.
fn totp(secret: Secret) -> Builder {
    Builder::new().with_secret(secret).with_skew(1)
}

/// As apps and print-outs group them.
fn plain(code: &str) -> String {
    code.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The step that it is the code of, if it is one of now.
fn step_of(secret: Secret, code: &str) -> Option<i64> {
    let totp: Totp = totp(secret).build_noncompliant();
    totp.check(&plain(code), Timestamp::now().as_second().unsigned_abs()).map(u64::cast_signed)
}

/// With 120 random bits each, a fast hash is enough.
async fn new_recovery_codes(tx: &mut Tx, account: AccountId) -> Result<Vec<String>> {
    let code = |_| {
        let letters = Secret::new(rand::random::<[u8; 15]>().into()).to_base32().to_ascii_lowercase();
        letters.as_bytes().chunks(6).map(String::from_utf8_lossy).collect::<Vec<_>>().join("-")
    };
    let codes: Vec<String> = (0..RECOVERY_CODES).map(code).collect();
    tx.set_recovery_codes(account, &Vec::from_iter(codes.iter().map(|code| secret::digest(plain(code))))).await?;
    Ok(codes)
}

impl Accounts {
    pub(super) async fn is_factor_required(&self, conn: &mut Conn) -> Result<bool> {
        Ok(self.config.sign_in.requires_second_factor
            || conn.option(REQUIRED_OPTION).await?.is_some_and(|it| it == "true"))
    }

    /// Takes a code from the app, or a recovery code, for good. An account without a second factor needs none.
    pub(super) async fn require_code(&self, account: &Account, code: &str, client: &Client) -> Result<()> {
        let Some(stored) = self.store.read().await?.totp_secret(account.id).await? else { return Ok(()) };
        let guesser = self.guesser(&account.email, Some(account.id), client).await?;
        self.code_guesses.check_rate(&guesser).await?;
        let (mut tx, step) = (self.store.begin().await?, step_of(Secret::new(stored.into()), code));
        let is_taken = match step {
            Some(step) => tx.take_totp_step(account.id, step).await?,
            None => tx.take_recovery_code(account.id, &secret::digest(plain(code))).await?,
        };
        if is_taken && step.is_none() {
            log(&mut tx, AuditContext::new(&account.email, "").at(client.address), "used a recovery code of", account)
                .await?;
        }
        tx.commit().await?;
        if is_taken {
            return self.code_guesses.reset(&guesser).await;
        }
        self.note_failure(Some(account), "gave a wrong code for", "", Some(client.address)).await;
        Err(Error::invalid(
            "code",
            match step {
                Some(_) => "This code has been used. Wait for the next one.",
                None => {
                    "This code is wrong. Type the one that your app shows now, or a recovery code that you have not used."
                }
            },
        ))
    }

    /// `typed` is the secret of a form that was refused, which an app may have already.
    pub fn offer_second_factor(&self, actor: &Actor, typed: &str) -> Result<Enrolment> {
        require_own_account(actor)?;
        let secret = read_secret(typed).unwrap_or_else(|| Secret::new(rand::random::<[u8; SECRET_BYTES]>().into()));
        // A colon would end either name.
        let [issuer, name] = [&format!("Linkwren {}", hostname(&self.config.urls.dashboard)), &actor.name]
            .map(|it| it.replace(':', " "));
        let totp = totp(secret).with_issuer(Some(issuer)).with_account_name(name).build().map_err(failed)?;
        let picture = Qr::new(&totp.to_url().map_err(failed)?, Style::parse(&QrOptions::default())?, None)?
            .file(QrFormat::Svg, None)?;
        let picture = String::from_utf8_lossy(&picture);
        Ok(Enrolment {
            secret: totp.secret().to_base32(),
            qr_code: picture[picture.find("<svg").unwrap_or(0)..].to_owned(),
        })
    }

    /// Ends the account's other sessions. Returns the recovery codes, which cannot be read again.
    pub async fn enable_second_factor(
        &self,
        actor: &Actor,
        secret: &str,
        code: &str,
        password: &str,
    ) -> Result<(Vec<String>, Option<SignIn>)> {
        require_own_account(actor)?;
        self.reconfirm(actor, password).await?;
        let wrong = || {
            Error::invalid(
                "code",
                "This code is wrong. Type the one that your app shows now, and see that its clock is right.",
            )
        };
        let (secret, step) =
            read_secret(secret).and_then(|secret| Some((secret.clone(), step_of(secret, code)?))).ok_or_else(wrong)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        require_session_live(&mut tx, actor).await?;
        if tx.totp_secret(actor.id).await?.is_some() {
            return Err(Error::conflict("You have a second factor already. Turn it off before you set up another."));
        }
        tx.set_totp_secret(actor.id, Some((secret.as_bytes(), step))).await?;
        keep_browser(&mut tx, actor).await?;
        let (codes, account) = (new_recovery_codes(&mut tx, actor.id).await?, by_email(&mut tx, &actor.name).await?);
        log(&mut tx, AuditContext::by(actor, ""), "set up a second factor for", &account).await?;
        tx.commit().await?;
        Ok((codes, Self::keep_session(actor, &account)))
    }

    /// The old ones stop working.
    pub async fn replace_recovery_codes(&self, actor: &Actor, password: &str) -> Result<Vec<String>> {
        require_own_account(actor)?;
        self.reconfirm(actor, password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = by_email(&mut tx, &actor.name).await?;
        if !account.has_second_factor {
            return Err(Error::conflict("You have no second factor, and so need no recovery codes."));
        }
        let codes = new_recovery_codes(&mut tx, actor.id).await?;
        log(&mut tx, AuditContext::by(actor, ""), "replaced the recovery codes of", &account).await?;
        Ok(tx.commit().await.map(|()| codes)?)
    }

    /// One's own, or for an admin anyone's. It ends the account's sessions, but for the actor's. Where one is required, the
    /// holder must then set up another.
    pub async fn clear_second_factor(&self, actor: &Actor, email: &str, password: &str) -> Result<Option<SignIn>> {
        match email == actor.name {
            true => require_own_account(actor)?,
            false => authorize(actor, Action::ManageAccounts, Resource::Site)?,
        }
        self.reconfirm(actor, password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        require_session_live(&mut tx, actor).await?;
        let account = by_email(&mut tx, email).await?;
        if account.has_second_factor {
            tx.set_totp_secret(account.id, None).await?;
            keep_browser(&mut tx, actor).await?;
            log(&mut tx, AuditContext::by(actor, ""), "cleared the second factor of", &account).await?;
        }
        let account = by_email(&mut tx, email).await?;
        tx.commit().await?;
        Ok(Self::keep_session(actor, &account).filter(|_| account.id == actor.id))
    }

    pub async fn require_second_factor(&self, actor: &Actor, required: bool, password: &str) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        if self.config.sign_in.requires_second_factor && !required {
            return Err(Error::conflict(
                "The setting `require_second_factor` requires it. Only the operator can change that.",
            ));
        }
        self.reconfirm(actor, password).await?;
        let mut tx = self.store.begin().await?;
        tx.set_option(REQUIRED_OPTION, &required.to_string()).await?;
        let action = if required { "began to require" } else { "stopped requiring" };
        AuditContext::by(actor, "").about(Topic::Account).record(&mut tx, action, "a second factor").await?;
        Ok(tx.commit().await?)
    }
}
