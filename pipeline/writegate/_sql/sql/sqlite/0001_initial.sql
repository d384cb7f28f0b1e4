-- Observations and summaries draw their ids from one counter. A batch has that of its first row.
CREATE TABLE last_id (id INTEGER NOT NULL);
INSERT INTO last_id VALUES (0);

CREATE TABLE batches (
    id INTEGER PRIMARY KEY,
    last_row INTEGER NOT NULL,
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    context TEXT NOT NULL,
    stored_at REAL NOT NULL
);

CREATE TABLE observations (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    project TEXT NOT NULL,
    type TEXT,
    title TEXT,
    subtitle TEXT,
    narrative TEXT,
    facts TEXT NOT NULL,
    concepts TEXT NOT NULL,
    files_read TEXT NOT NULL,
    files_modified TEXT NOT NULL,
    metadata TEXT NOT NULL,
    flags TEXT NOT NULL
);
CREATE INDEX observations_by_project ON observations (project);

CREATE TABLE summaries (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    project TEXT NOT NULL,
    request TEXT,
    investigated TEXT,
    learned TEXT,
    completed TEXT,
    next_steps TEXT,
    notes TEXT
);

-- Text outside ASCII is split and folded before it gets here, the same way for both stores.
CREATE VIRTUAL TABLE search USING fts5 (title, body, content = '', tokenize = 'ascii');
INSERT INTO search (search, rank) VALUES ('automerge', 12);

CREATE TABLE unique_keys (key TEXT PRIMARY KEY, observation INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE settled (key TEXT PRIMARY KEY, settled_at REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recorded_at REAL NOT NULL,
    project TEXT NOT NULL,
    status TEXT NOT NULL,
    stage TEXT,
    reason TEXT,
    content TEXT NOT NULL
);

-- One row for each session with messages. While it is leased, ready_at is the lease's end.
CREATE TABLE lanes (
    lane TEXT PRIMARY KEY,
    ready_at REAL NOT NULL,
    lease TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    deferrals INTEGER NOT NULL DEFAULT 0,
    tried_to INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX lanes_by_ready_at ON lanes (ready_at);

CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    lane TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX inbox_by_lane ON inbox (lane);
