CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    summary TEXT NOT NULL,
    reason TEXT NOT NULL,
    undone_by TEXT
);

-- Each case or rule that a decision changed, with how it was before, as JSON.
CREATE TABLE decision_subjects (
    decision_id BIGINT NOT NULL,
    subject TEXT NOT NULL,
    previous TEXT NOT NULL,
    PRIMARY KEY (decision_id, subject)
);
ALTER TABLE audit ADD COLUMN decision_id BIGINT;

-- A case is pending while it has evidence that nobody has decided on, and open while it is in the queue.
ALTER TABLE cases ADD COLUMN is_pending BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE cases SET is_pending = TRUE WHERE is_open;
CREATE INDEX cases_pending ON cases (link_id) WHERE is_pending;
-- What moderators have ruled on the subject, and why. For a feed's entry it replaces the effect of its findings.
ALTER TABLE cases ADD COLUMN ruling TEXT;
ALTER TABLE cases ADD COLUMN ruling_reason TEXT;

ALTER TABLE reports ADD COLUMN settled_by BIGINT;
ALTER TABLE findings ADD COLUMN settled_by BIGINT;
ALTER TABLE findings ADD COLUMN cleared_by BIGINT;
ALTER TABLE findings ADD COLUMN lapsed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE findings ADD COLUMN filed_after BIGINT NOT NULL DEFAULT 0;
-- A moderator made the rule, so its findings wait for nobody. Others that a suspension took out of the queue do.
UPDATE findings SET settled_by = 0 WHERE name LIKE 'rule:%';
UPDATE cases SET is_pending = TRUE WHERE link_id IS NOT NULL
    AND id IN (SELECT case_id FROM findings WHERE NOT cleared AND settled_by IS NULL);
UPDATE cases SET ruling = 'taken_down', ruling_reason = COALESCE(
    (SELECT reason FROM audit WHERE audit.subject = cases.subject AND deed = 'suspended' ORDER BY id DESC LIMIT 1), '')
WHERE subject IN (SELECT 'account:' || id FROM accounts WHERE suspended);

ALTER TABLE rules ADD COLUMN decision_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rules ADD COLUMN overrides_from BIGINT NOT NULL DEFAULT 1;

-- What decisions have yet to do to many links, in order. Each has got as far as `after_link`.
CREATE TABLE finding_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change TEXT NOT NULL,
    name TEXT NOT NULL,
    decision_id BIGINT NOT NULL,
    actor TEXT NOT NULL,
    reason TEXT NOT NULL,
    after_link BIGINT NOT NULL DEFAULT 0
);
INSERT INTO finding_changes (change, name, decision_id, actor, reason)
SELECT DISTINCT 'reassess', name, 0, 'Screening', 'The block rule was removed' FROM findings
WHERE name LIKE 'rule:%' AND NOT cleared AND SUBSTR(name, 6) NOT IN (SELECT pattern FROM rules);
