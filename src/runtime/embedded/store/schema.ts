// The store's tables and their migrations. Times are milliseconds since 1970, and a `run` column holds a run's `seq`.
import { hash } from 'node:crypto';

const FORMAT_1 = `
CREATE TABLE owners (
  id TEXT PRIMARY KEY,
  expires INTEGER NOT NULL,
  mail INTEGER NOT NULL DEFAULT 0 -- a wait of one of its runs has been answered, or a release activated
) WITHOUT ROWID;

CREATE TABLE runs (
  seq INTEGER PRIMARY KEY, -- never used twice, since no row is deleted
  id TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  key TEXT, -- JSON
  release TEXT NOT NULL,
  revision TEXT, -- the commit
  environment TEXT,
  actor TEXT NOT NULL, -- JSON
  status TEXT NOT NULL,
  owner TEXT, -- counts only while it is in owners
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  ending TEXT, -- JSON
  tokens_in INTEGER, -- both are null until a model has replied
  tokens_out INTEGER,
  pruned_at INTEGER,
  input_digest TEXT -- of a pruned run that has a key
);
CREATE UNIQUE INDEX runs_by_key ON runs (key, kind, name) WHERE key IS NOT NULL;
CREATE INDEX runs_by_status ON runs (status);
CREATE INDEX runs_by_release ON runs (release, ended_at) WHERE pruned_at IS NULL;

-- The latest row is the active release.
CREATE TABLE deployments (
  seq INTEGER PRIMARY KEY,
  release TEXT NOT NULL,
  revision TEXT,
  environment TEXT,
  actor TEXT NOT NULL, -- JSON
  via TEXT NOT NULL,
  at INTEGER NOT NULL,
  settings TEXT -- JSON; only in the latest row
);

-- One row for each input to the interpreter. Having no index, it costs a step one page.
CREATE TABLE journal (
  place INTEGER PRIMARY KEY, -- run << 32 | position
  at INTEGER NOT NULL,
  key TEXT, -- the request that was answered; null for the start and for a cancellation
  outcome TEXT NOT NULL, -- JSON
  digest INTEGER NOT NULL, -- of the requests that it opened
  notes TEXT NOT NULL -- JSON
);

-- The calls that may or may not have had their effect.
CREATE TABLE doubts (
  run INTEGER NOT NULL,
  path TEXT NOT NULL,
  tool TEXT NOT NULL,
  PRIMARY KEY (run, path)
) WITHOUT ROWID;

CREATE TABLE waits (
  run INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  kind TEXT NOT NULL,
  due INTEGER, -- from when it gives its run work to do
  answer TEXT, -- JSON; here until the run's owner has moved it to the journal
  detail TEXT NOT NULL, -- JSON
  PRIMARY KEY (run, ordinal)
);
CREATE INDEX waits_by_due ON waits (due) WHERE due IS NOT NULL;
CREATE INDEX waits_answered ON waits (run) WHERE answer IS NOT NULL;
CREATE INDEX waits_for_people ON waits (run) WHERE kind IN ('approval', 'interrupted');

-- A queue for each name. Its first row holds the lock.
CREATE TABLE locks (
  seq INTEGER PRIMARY KEY,
  name TEXT NOT NULL, -- JSON
  run INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  key TEXT NOT NULL,
  holding TEXT NOT NULL -- JSON: the keys of the locks held around it
);
CREATE INDEX locks_by_name ON locks (name);
CREATE INDEX locks_by_run ON locks (run, key);

CREATE TABLE listeners (
  seq INTEGER PRIMARY KEY,
  topic TEXT NOT NULL, -- JSON: [event, key]
  run INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  schema TEXT NOT NULL -- JSON
);
CREATE INDEX listeners_by_topic ON listeners (topic);
CREATE INDEX listeners_by_wait ON listeners (run, ordinal);

CREATE TABLE events (
  seq INTEGER PRIMARY KEY,
  topic TEXT NOT NULL,
  id TEXT, -- JSON
  sent_at INTEGER NOT NULL,
  run INTEGER, -- with ordinal, the wait that took it
  ordinal INTEGER,
  data TEXT NOT NULL -- JSON
);
CREATE UNIQUE INDEX events_by_id ON events (topic, id) WHERE id IS NOT NULL;
CREATE INDEX events_by_wait ON events (run, ordinal, topic);

-- The latest calls of each tool that has a rate.
CREATE TABLE rates (
  tool TEXT NOT NULL,
  number INTEGER NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (tool, number)
) WITHOUT ROWID;

-- The firings of triggers that have had their effect.
CREATE TABLE receipts (
  id TEXT PRIMARY KEY,
  run INTEGER,
  at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  done INTEGER NOT NULL -- nothing is left to fire up to this time
) WITHOUT ROWID;

CREATE TABLE tokens (
  digest TEXT NOT NULL UNIQUE, -- SHA-256
  name TEXT NOT NULL, -- without letter case
  holder TEXT NOT NULL, -- JSON
  created_at INTEGER NOT NULL,
  revoked_at INTEGER
);
CREATE UNIQUE INDEX tokens_in_use ON tokens (name) WHERE revoked_at IS NULL;
`;

const FORMAT_2 = `
-- From here on, owners.expires is on the machine's monotonic clock.
DELETE FROM owners;
ALTER TABLE owners ADD COLUMN format INTEGER;
ALTER TABLE owners ADD COLUMN watchdogs TEXT; -- how to reach those that end its commands
-- Tenon 0.1.0 checks the format only as it opens the store. This keeps one that has it open from moving any run.
CREATE TRIGGER owners_know_format BEFORE INSERT ON owners WHEN NEW.format IS NOT 2 BEGIN
  SELECT RAISE(ABORT, 'a newer Tenon has upgraded it to format 2. Use that Tenon.');
END;

ALTER TABLE runs ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0; -- how often in a row its own steps ended its process
ALTER TABLE runs ADD COLUMN cost REAL; -- null until a model that has a price has counted tokens
ALTER TABLE runs ADD COLUMN user TEXT; -- JSON; null unless the actor started the run for someone else
ALTER TABLE runs ADD COLUMN conversation TEXT; -- JSON; the run's key says whose conversation has this id
CREATE INDEX runs_unfinished_messages ON runs (key) WHERE conversation IS NOT NULL AND ended_at IS NULL;
ALTER TABLE locks ADD COLUMN is_cleanup INTEGER NOT NULL DEFAULT 0; -- a deadlock fails other requests first
ALTER TABLE waits ADD COLUMN deaths INTEGER NOT NULL DEFAULT 0; -- how often a call's process died with it in flight
ALTER TABLE waits ADD COLUMN queue TEXT; -- its workflow and step, or its rate; a server takes due runs from each in turn
UPDATE waits SET queue = (SELECT name FROM runs WHERE seq = run) || '/';
CREATE INDEX waits_by_queue ON waits (queue, due) WHERE due IS NOT NULL;

CREATE TABLE conversations (
  seq INTEGER PRIMARY KEY,
  owner TEXT NOT NULL, -- JSON, like id, name, title and head
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  title TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  head TEXT NOT NULL,
  UNIQUE (owner, id, name)
);
CREATE INDEX conversations_by_time ON conversations (owner, updated_at);

CREATE TABLE entries (
  place INTEGER PRIMARY KEY, -- conversation << 32 | position
  entry TEXT NOT NULL -- JSON
);

ALTER TABLE deployments ADD COLUMN rollout TEXT; -- JSON; the latest row without it is the active release
ALTER TABLE runs ADD COLUMN rollout_id INTEGER; -- the rollout that chose its release
ALTER TABLE runs ADD COLUMN score REAL; -- with comment, its user's feedback
ALTER TABLE runs ADD COLUMN comment TEXT; -- JSON

-- What has happened to the runs of the latest rollout, in order, so that each process reads only what is new to it.
CREATE TABLE rollout_results (
  seq INTEGER PRIMARY KEY,
  run INTEGER NOT NULL,
  is_ending INTEGER NOT NULL -- or else feedback
);
CREATE TRIGGER rollout_ending AFTER UPDATE OF ended_at ON runs WHEN NEW.rollout_id IS NOT NULL BEGIN
  INSERT INTO rollout_results (run, is_ending) VALUES (NEW.seq, 1);
END;
CREATE TRIGGER rollout_feedback AFTER UPDATE OF score ON runs WHEN NEW.rollout_id IS NOT NULL BEGIN
  INSERT INTO rollout_results (run, is_ending) VALUES (NEW.seq, 0);
END;

-- What the models of all runs have cost.
CREATE TABLE daily_costs (
  day TEXT PRIMARY KEY, -- the date in UTC
  cost REAL NOT NULL
) WITHOUT ROWID;
`;

/**
 * The statements that take a store from each format to the next, beginning with an empty store. Add a format whenever
 * an older Tenon would misread the store or its journals. Never edit a format that has been released.
 */
export const MIGRATIONS = [FORMAT_1, FORMAT_2];
export const STORE_FORMAT = MIGRATIONS.length;

/**
 * Returns what a column holds in place of text that may be looked up but not read. Like the text that it replaces, it
 * is JSON.
 */
export function hashedColumn(text: string): string {
  return `{"sha256":"${hash('sha256', text)}"}`;
}

/** Returns the SQL condition that a column still holds its text and not a hash. */
export function isUnhashed(column: string): string {
  return `${column} NOT LIKE '{"sha256":%'`;
}
