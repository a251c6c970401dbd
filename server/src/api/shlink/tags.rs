use std::collections::HashMap;

use linkwren_domain::{
    Error, ErrorKind,
    links::Tag,
    text::{fold, grouped},
};
use linkwren_services::links::MOST_RETAGGED;
use serde_json::{Value, json};

use super::{
    paging::Page,
    problem::{Problem, Reply},
    request::Call,
    visits::summary,
};

/// They are all read, to be counted and sorted.
const MOST_TAGS: usize = 20_000;
const MOST_DELETED: usize = 20;

/// Of a tag and its bots.
type Key = fn(&Tag, i64) -> i64;

const ORDERS: [(&str, Key); 4] = [
    ("tag", |_, _| 0),
    ("shortUrlsCount", |tag, _| tag.links),
    ("visits", |tag, bots| tag.clicks + bots),
    ("nonBotVisits", |tag, _| tag.clicks),
];

fn problem(error: Error, tag: &str) -> Problem {
    match error.kind {
        ErrorKind::NotFound => Problem::named("tag-not-found", error).with("tag", tag),
        ErrorKind::Forbidden => Problem::named("forbidden-tag-operation", error),
        _ => error.into(),
    }
}

impl Call {
    pub async fn require_tag(&self, tag: &str) -> Reply<()> {
        let missing = || problem(Error::not_found("No link here has this tag."), tag);
        self.services.links.tag(&self.actor, tag).await?.map(drop).ok_or_else(missing)
    }

    pub async fn list_tags(&self, with_stats: bool) -> Reply<Value> {
        let (page, search) =
            (Page::read(&self.query, None, MOST_TAGS)?, self.query.get("searchTerm").unwrap_or_default());
        let (key, is_ascending) = self.query.order(&ORDERS)?.unwrap_or((ORDERS[0].1, true));
        let found = self.services.links.tags_from(&self.actor, search, "", MOST_TAGS).await?;
        if found.next_cursor.is_some() {
            let cause = format!("There are over {} tags. Narrow them with searchTerm.", grouped(MOST_TAGS as u64));
            return Err(Error::invalid("searchTerm", cause).into());
        }
        let bots = if with_stats { self.services.analytics.bots_by_tag(&self.actor).await? } else { HashMap::new() };
        let mut tags =
            Vec::from_iter(found.items.into_iter().map(|tag| (bots.get(&fold(&tag.name)).copied().unwrap_or(0), tag)));
        tags.sort_by_key(|(bots, tag)| key(tag, *bots));
        if !is_ascending {
            tags.reverse();
        }
        let describe = |(bots, tag): &(i64, Tag)| match with_stats {
            true => json!({"tag": tag.name, "shortUrlsCount": tag.links, "visitsSummary": summary(tag.clicks, *bots)}),
            false => tag.name.as_str().into(),
        };
        Ok(page.reply("tags", page.cut(&tags).map(describe).collect(), tags.len())?)
    }

    pub async fn rename_tag(&self) -> Reply<Value> {
        let (old, new) = (self.fields.required("oldName")?, self.fields.required("newName")?);
        // A second request could not finish it, as the new name would be taken by then.
        if self.services.links.tag(&self.actor, &old).await?.is_some_and(|tag| tag.links as u64 >= MOST_RETAGGED) {
            return Err(
                Error::invalid("oldName", "This tag has too many links. Rename it in Linkwren's dashboard.").into()
            );
        }
        match self.services.links.retag(&self.actor, &old, Some(&new), false).await {
            Err(error) if error.kind == ErrorKind::Conflict && error.field.is_some() => {
                Err(Problem::named("tag-conflict", error).with("oldName", old).with("newName", new))
            }
            outcome => outcome.map(|_| Value::Null).map_err(|error| problem(error, &old)),
        }
    }

    pub async fn delete_tags(&self) -> Reply<Value> {
        let tags = self.query.list("tags");
        if tags.len() > MOST_DELETED {
            return Err(Error::invalid("tags", format!("Delete at most {MOST_DELETED} tags at a time.")).into());
        }
        for tag in &tags {
            match self.services.links.retag(&self.actor, tag, None, false).await {
                Err(error) if error.kind != ErrorKind::NotFound => return Err(problem(error, tag)),
                _ => {}
            }
        }
        Ok(Value::Null)
    }
}
