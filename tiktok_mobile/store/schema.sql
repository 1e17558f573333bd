-- Format 1. Times are Unix milliseconds, ids are text, and JSON columns hold tiktok_mobile.records values.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE accounts (name TEXT PRIMARY KEY, record TEXT NOT NULL);

CREATE TABLE experiments (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    state TEXT NOT NULL,
    analysis_classifier TEXT  -- labels for analysis, when they aren't those that drove the actions
);

-- One account in one phase of one run.
CREATE TABLE feeds (
    id INTEGER PRIMARY KEY,
    experiment INTEGER NOT NULL REFERENCES experiments,
    run INTEGER NOT NULL,
    phase INTEGER NOT NULL,
    role TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts,
    wanted INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'planned',
    ended_ms INTEGER
);
CREATE INDEX feeds_by_experiment ON feeds (experiment);

-- A response with items.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts,
    feed INTEGER REFERENCES feeds,
    page_id TEXT NOT NULL,
    source TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    region TEXT NOT NULL,
    bad_items INTEGER NOT NULL,
    origin TEXT UNIQUE  -- the captured flow or imported record, so that reading it again adds nothing
);
CREATE INDEX pages_by_account ON pages (account, at_ms);

-- What the platform sent, shown or not.
CREATE TABLE served (
    id INTEGER PRIMARY KEY,
    page INTEGER NOT NULL REFERENCES pages,
    video_id TEXT NOT NULL,
    item TEXT NOT NULL
);
CREATE INDEX served_by_page ON served (page);

-- What was on the screen. A NULL `served` is a gap.
CREATE TABLE shown (
    id INTEGER PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts,
    feed INTEGER REFERENCES feeds,
    source TEXT NOT NULL,
    served INTEGER REFERENCES served,
    at_ms INTEGER NOT NULL,
    on_topic INTEGER,  -- the label that drove the action
    targeted INTEGER NOT NULL,
    intended_ms INTEGER,
    actual_ms INTEGER
);
CREATE INDEX shown_by_feed ON shown (feed);
CREATE INDEX shown_by_account ON shown (account);

-- What we meant to do. The row is written before the gesture.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    shown INTEGER NOT NULL REFERENCES shown,
    kind TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'intended'  -- then done, failed or undone
);
CREATE INDEX actions_by_shown ON actions (shown);

-- What the client told the platform, in requests that the platform accepted.
CREATE TABLE signals (
    account TEXT NOT NULL REFERENCES accounts,
    origin TEXT NOT NULL,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    video_id TEXT NOT NULL,
    channel TEXT NOT NULL,
    source TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    duration_ms INTEGER,
    author_id TEXT NOT NULL,
    UNIQUE (account, origin, position)
);

CREATE TABLE events (
    account TEXT NOT NULL REFERENCES accounts,
    at_ms INTEGER NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    feed INTEGER REFERENCES feeds
);

CREATE TABLE labels (
    classifier TEXT NOT NULL,
    video_id TEXT NOT NULL,
    on_topic INTEGER NOT NULL,
    score REAL,
    PRIMARY KEY (classifier, video_id)
) WITHOUT ROWID;

CREATE TABLE ratings (
    topic TEXT NOT NULL,
    rater TEXT NOT NULL,
    video_id TEXT NOT NULL,
    on_topic INTEGER NOT NULL,
    PRIMARY KEY (topic, rater, video_id)
) WITHOUT ROWID;

CREATE TABLE clones (
    destination TEXT PRIMARY KEY REFERENCES accounts,
    source TEXT NOT NULL REFERENCES accounts,
    requests INTEGER NOT NULL,  -- how much of the source's recording, fixed when the replay starts
    started_ms INTEGER NOT NULL,
    recorded_pace INTEGER NOT NULL
);

-- One replayed request. The row is written before it is sent, so a crash leaves 'unknown'.
CREATE TABLE replays (
    destination TEXT NOT NULL REFERENCES clones,
    position INTEGER NOT NULL,
    state TEXT NOT NULL,  -- unknown, accepted or refused
    PRIMARY KEY (destination, position)
) WITHOUT ROWID;

-- A file that was imported as one account's, so that it goes to the same account next time.
CREATE TABLE imports (
    account TEXT NOT NULL REFERENCES accounts,
    format TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    opening TEXT NOT NULL,  -- a hash of its name and first record, which a longer copy shares
    PRIMARY KEY (account, sha256)
);

CREATE TABLE imported_pages (
    page INTEGER PRIMARY KEY REFERENCES pages,
    turn INTEGER NOT NULL,  -- orders a feed's pages, whatever order they were imported in
    file TEXT NOT NULL,
    owner TEXT NOT NULL,  -- the user that the file or request names
    mended INTEGER NOT NULL  -- how many of its items had garbled text
);

-- What an imported account is said to have done, to a video that may not be among its pages.
CREATE TABLE interactions (
    feed INTEGER NOT NULL REFERENCES feeds,
    kind TEXT NOT NULL,  -- watch, like, follow or not_interested
    video_id TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    PRIMARY KEY (feed, kind, video_id, at_ms)
);

-- What an account's GDPR exports list.
CREATE TABLE exported (
    account TEXT NOT NULL REFERENCES accounts,
    kind TEXT NOT NULL,  -- watch, like or follow
    target TEXT NOT NULL,  -- a video's id, or a creator's @name in lower case
    at_ms INTEGER NOT NULL,
    PRIMARY KEY (account, kind, target, at_ms)
);
