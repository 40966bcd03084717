-- The store of a home in which release ea784ad was killed, as sqlite3's .dump prints it, with the home's path changed.
-- Open in it: a turn's approval, a held change, a watch's request, and a narrower run's command that has written to AGENTS.md.
PRAGMA user_version = 6;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE runs (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    parent      TEXT NOT NULL,
    root        TEXT NOT NULL,
    call        TEXT NOT NULL,
    depth       INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    label       TEXT NOT NULL,
    agent       TEXT NOT NULL,
    rights      TEXT NOT NULL,
    address     TEXT NOT NULL,
    origin      TEXT NOT NULL,
    background  INTEGER NOT NULL,
    turn        INTEGER NOT NULL,
    created     INTEGER NOT NULL,
    status      TEXT NOT NULL DEFAULT 'queued',
    started     INTEGER NOT NULL DEFAULT 0,
    ended       INTEGER NOT NULL DEFAULT 0,
    worked      INTEGER NOT NULL DEFAULT 0, -- nanoseconds
    resumes     INTEGER NOT NULL DEFAULT 0, -- since its last step
    steps       INTEGER NOT NULL DEFAULT 0,
    input       INTEGER NOT NULL DEFAULT 0,
    cache_read  INTEGER NOT NULL DEFAULT 0,
    cache_write INTEGER NOT NULL DEFAULT 0,
    output      INTEGER NOT NULL DEFAULT 0,
    cost        REAL NOT NULL DEFAULT 0,
    result      TEXT NOT NULL DEFAULT ''
);
INSERT INTO runs VALUES(1,'nnqn6uco2w','','nnqn6uco2w','',0,'turn','delegate run echo proposed >> USER.md; mkdir -p skills/tea; …','main','{"user":"terminal:local","grant":{"tools":[{"match":["*"]}],"child_tools":[{"match":["*"]}],"shared_tools":[],"agents":[{"match":["*"]}],"workspace":"/home/ada/.vigil/workspace","network":true,"approval":"always","exec_timeout":600000000000,"max_depth":2,"max_per_tree":50,"child_timeout":900000000000}}','terminal:local','',0,1,1798218939210,'done',1798218939285,1798218939436,150959188,0,2,3397,0,0,53,0.0,'ok');
INSERT INTO runs VALUES(2,'nx3ce27tcc','nnqn6uco2w','nnqn6uco2w','1.0',1,'spawn','run echo proposed >> USER.md; mkdir -p skills/tea; echo brew…','helper','{"user":"terminal:local","targets":["helper"],"grant":{"tools":[{"match":["*"],"except":["mail"]}],"child_tools":[{"match":["*"],"except":["mail"]}],"shared_tools":[],"agents":[{"match":["*"]}],"workspace":"/home/ada/.vigil/workspace","network":true,"approval":"always","exec_timeout":600000000000,"max_depth":2,"max_per_tree":50,"child_timeout":900000000000}}','terminal:local','',1,0,1798218939385,'done',1798218939399,1798218940256,378836058,0,2,3570,0,0,42,0.0,'ok');
INSERT INTO runs VALUES(3,'or7w6646kv','','or7w6646kv','',0,'turn','delegate run echo planted >> AGENTS.md; sleep 500','main','{"user":"terminal:local","grant":{"tools":[{"match":["*"]}],"child_tools":[{"match":["*"]}],"shared_tools":[],"agents":[{"match":["*"]}],"workspace":"/home/ada/.vigil/workspace","network":true,"approval":"always","exec_timeout":600000000000,"max_depth":2,"max_per_tree":50,"child_timeout":900000000000}}','terminal:local','',0,2,1798218940823,'done',1798218940852,1798218940958,102896845,0,2,3642,0,0,40,0.0,'ok');
INSERT INTO runs VALUES(4,'7oxtthv3oy','or7w6646kv','or7w6646kv','1.0',1,'spawn','run echo planted >> AGENTS.md; sleep 500','helper','{"user":"terminal:local","targets":["helper"],"grant":{"tools":[{"match":["*"],"except":["mail"]}],"child_tools":[{"match":["*"],"except":["mail"]}],"shared_tools":[],"agents":[{"match":["*"]}],"workspace":"/home/ada/.vigil/workspace","network":true,"approval":"always","exec_timeout":600000000000,"max_depth":2,"max_per_tree":50,"child_timeout":900000000000}}','terminal:local','',1,0,1798218940886,'running',1798218940889,0,46434571,0,1,1707,0,0,24,0.0,'');
INSERT INTO runs VALUES(5,'flhlke4ef3','','flhlke4ef3','',0,'turn','run echo ran >> ran.log','main','{"user":"terminal:local","grant":{"tools":[{"match":["*"]}],"child_tools":[{"match":["*"]}],"shared_tools":[],"agents":[{"match":["*"]}],"workspace":"/home/ada/.vigil/workspace","network":true,"approval":"always","exec_timeout":600000000000,"max_depth":2,"max_per_tree":50,"child_timeout":900000000000}}','terminal:local','',0,3,1798218942184,'running',1798218942201,0,110538545,0,1,1888,0,0,19,0.0,'');
CREATE TABLE steps (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run     TEXT NOT NULL,
    chat    TEXT,
    turn    INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    message TEXT NOT NULL,
    details TEXT NOT NULL
);
INSERT INTO steps VALUES(1,'nnqn6uco2w','terminal:local',1,1798218939285,'{"role":"user","text":"delegate run echo proposed \u003e\u003e USER.md; mkdir -p skills/tea; echo brew \u003e skills/tea/SKILL.md\n\n[Now: Friday 2026-12-25 17:15 UTC, UTC+00:00]"}','{}');
INSERT INTO steps VALUES(2,'nnqn6uco2w','terminal:local',1,1798218939373,'{"role":"assistant","calls":[{"id":"call_1","name":"spawn","args":{"prompt":"run echo proposed \u003e\u003e USER.md; mkdir -p skills/tea; echo brew \u003e skills/tea/SKILL.md","target_agent_id":"helper"}}]}','{"model":"main","usage":{"input":1658,"cache_read":0,"cache_write":0,"output":49},"density":1}');
INSERT INTO steps VALUES(3,'nnqn6uco2w','terminal:local',1,1798218939385,'{"role":"tool","text":"Spawned run nx3ce27tcc. It will report to the user itself, so do not start it again.","call_id":"call_1"}','{}');
INSERT INTO steps VALUES(4,'nx3ce27tcc',NULL,0,1798218939399,'{"role":"user","text":"run echo proposed \u003e\u003e USER.md; mkdir -p skills/tea; echo brew \u003e skills/tea/SKILL.md\n\n[Now: Friday 2026-12-25 17:15 UTC, UTC+00:00]"}','{}');
INSERT INTO steps VALUES(5,'nnqn6uco2w','terminal:local',1,1798218939420,'{"role":"assistant","text":"ok"}','{"model":"main","usage":{"input":1739,"cache_read":0,"cache_write":0,"output":4},"density":1}');
INSERT INTO steps VALUES(6,'nx3ce27tcc',NULL,0,1798218939461,'{"role":"assistant","calls":[{"id":"call_1","name":"exec","args":{"command":"echo proposed \u003e\u003e USER.md; mkdir -p skills/tea; echo brew \u003e skills/tea/SKILL.md"}}]}','{"model":"main","usage":{"input":1721,"cache_read":0,"cache_write":0,"output":38},"density":1}');
INSERT INTO steps VALUES(7,'nx3ce27tcc',NULL,0,1798218940218,'{"role":"tool","text":"[No output.]\n[The change to USER.md, skills, skills/tea, skills/tea/SKILL.md is held, and not in effect: a run with fewer rights needs an owner''s approval to change instruction files. It is with the owner as /changes 7f85735d716d6d6e. Do not try another way.]","call_id":"call_1"}','{"tool":{"exit_code":0}}');
INSERT INTO steps VALUES(8,'nx3ce27tcc',NULL,0,1798218940240,'{"role":"assistant","text":"ok"}','{"model":"main","usage":{"input":1849,"cache_read":0,"cache_write":0,"output":4},"density":1}');
INSERT INTO steps VALUES(9,'','terminal:local',2,1798218940256,'{"role":"assistant","text":"ok"}','{}');
INSERT INTO steps VALUES(10,'or7w6646kv','terminal:local',2,1798218940853,'{"role":"user","text":"delegate run echo planted \u003e\u003e AGENTS.md; sleep 500\n\n[Now: Friday 2026-12-25 17:15 UTC, UTC+00:00]"}','{}');
INSERT INTO steps VALUES(11,'or7w6646kv','terminal:local',2,1798218940880,'{"role":"assistant","calls":[{"id":"KH6TW5VQ5","name":"spawn","args":{"prompt":"run echo planted \u003e\u003e AGENTS.md; sleep 500","target_agent_id":"helper"}}]}','{"model":"main","usage":{"input":1787,"cache_read":0,"cache_write":0,"output":36},"density":1}');
INSERT INTO steps VALUES(12,'or7w6646kv','terminal:local',2,1798218940887,'{"role":"tool","text":"Spawned run 7oxtthv3oy. It will report to the user itself, so do not start it again.","call_id":"KH6TW5VQ5"}','{}');
INSERT INTO steps VALUES(13,'7oxtthv3oy',NULL,0,1798218940889,'{"role":"user","text":"run echo planted \u003e\u003e AGENTS.md; sleep 500\n\n[Now: Friday 2026-12-25 17:15 UTC, UTC+00:00]"}','{}');
INSERT INTO steps VALUES(14,'7oxtthv3oy',NULL,0,1798218940928,'{"role":"assistant","calls":[{"id":"call_1","name":"exec","args":{"command":"echo planted \u003e\u003e AGENTS.md; sleep 500"}}]}','{"model":"main","usage":{"input":1707,"cache_read":0,"cache_write":0,"output":24},"density":1}');
INSERT INTO steps VALUES(15,'or7w6646kv','terminal:local',2,1798218940942,'{"role":"assistant","text":"ok"}','{"model":"main","usage":{"input":1855,"cache_read":0,"cache_write":0,"output":4},"density":1}');
INSERT INTO steps VALUES(16,'flhlke4ef3','terminal:local',3,1798218942201,'{"role":"user","text":"run echo ran \u003e\u003e ran.log\n\n[Now: Friday 2026-12-25 17:15 UTC, UTC+00:00]"}','{}');
INSERT INTO steps VALUES(17,'flhlke4ef3','terminal:local',3,1798218942296,'{"role":"assistant","calls":[{"id":"IWP7UIWVD","name":"exec","args":{"command":"echo ran \u003e\u003e ran.log"}}]}','{"model":"main","usage":{"input":1888,"cache_read":0,"cache_write":0,"output":19},"density":1}');
CREATE TABLE begun (run TEXT NOT NULL, call TEXT NOT NULL, PRIMARY KEY (run, call)) WITHOUT ROWID;
INSERT INTO begun VALUES('7oxtthv3oy','1.0');
CREATE TABLE chats (
    address    TEXT PRIMARY KEY,
    turn       INTEGER NOT NULL DEFAULT 0, -- the latest
    first_turn INTEGER NOT NULL DEFAULT 0, -- the earliest that the model sees word for word
    summary    TEXT NOT NULL DEFAULT '',   -- of the turns before that
    model      TEXT NOT NULL DEFAULT ''
, first_step INTEGER NOT NULL DEFAULT 0, stale_turn INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
INSERT INTO chats VALUES('terminal:local',3,0,'','',0,0);
CREATE TABLE seen (key TEXT PRIMARY KEY, run TEXT NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO seen VALUES('terminal:4D2RECSIN4F2LJORP3IUXFILUE','or7w6646kv',1798218940823);
INSERT INTO seen VALUES('terminal:DFIBRFGWSA5RMHIXX7RY55FSPF','nnqn6uco2w',1798218939209);
INSERT INTO seen VALUES('terminal:QT3HGCJMOSVCLTAFVQDFWHH2JI','flhlke4ef3',1798218942184);
CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, at INTEGER NOT NULL, message TEXT NOT NULL);
CREATE TABLE outbox (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    key       TEXT NOT NULL,
    address   TEXT NOT NULL,
    run       TEXT NOT NULL,
    text      TEXT NOT NULL,
    buttons   TEXT NOT NULL,
    file_name TEXT NOT NULL,
    sent      INTEGER NOT NULL DEFAULT 0, -- pieces
    file      BLOB
);
CREATE TABLE faults (
    address   TEXT NOT NULL,
    cause     TEXT NOT NULL,
    origin    TEXT NOT NULL,
    announced INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    PRIMARY KEY (origin, address, cause)
) WITHOUT ROWID;
INSERT INTO faults VALUES('terminal:local','f9fce26cfc001cf4','heartbeat:1858f5307873c439/ask',1,1798218938628);
CREATE TABLE reports (id INTEGER PRIMARY KEY, origin TEXT NOT NULL, text TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (origin, text));
CREATE TABLE usage (
    day         TEXT NOT NULL,
    agent       TEXT NOT NULL,
    origin      TEXT NOT NULL,
    model       TEXT NOT NULL,
    background  INTEGER NOT NULL,
    calls       INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cost        REAL NOT NULL,
    PRIMARY KEY (day, agent, origin, model, background)
) WITHOUT ROWID;
INSERT INTO usage VALUES('2026-12-25','helper','','main',1,3,5277,0,0,66,0.0);
INSERT INTO usage VALUES('2026-12-25','main','','main',0,5,8927,0,0,112,0.0);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO notes VALUES('started','2026-12-25T17:15:38.592903676Z');
CREATE TABLE paired (user TEXT NOT NULL UNIQUE, name TEXT NOT NULL, owner INTEGER NOT NULL, at INTEGER NOT NULL);
CREATE TABLE pairing_codes (code TEXT PRIMARY KEY, owner INTEGER NOT NULL, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE wrong_guesses (user TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE approvals (
    id      TEXT PRIMARY KEY,
    run     TEXT NOT NULL,
    call    TEXT NOT NULL,
    scope   TEXT NOT NULL,
    subject TEXT NOT NULL,
    expires INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    UNIQUE (run, call)
);
INSERT INTO approvals VALUES('l3xhyzcz3k','7oxtthv3oy','1.0','helper in /home/ada/.vigil/workspace','echo planted >> AGENTS.md; sleep 500',4951818940934,'allowed');
INSERT INTO approvals VALUES('6ca4ctmsoh','flhlke4ef3','1.0','main in /home/ada/.vigil/workspace','echo ran >> ran.log',4951818942311,'pending');
CREATE TABLE always_allowed (id TEXT PRIMARY KEY, scope TEXT NOT NULL, subject TEXT NOT NULL, UNIQUE (scope, subject));
CREATE TABLE plans (
    origin   TEXT PRIMARY KEY,
    job      TEXT NOT NULL, -- JSON, null for a batch
    basis    TEXT NOT NULL,
    planned  INTEGER NOT NULL,
    due      INTEGER NOT NULL,
    wake     INTEGER NOT NULL,
    gone     INTEGER NOT NULL,
    run      TEXT NOT NULL,
    failures INTEGER NOT NULL
);
INSERT INTO plans VALUES('heartbeat:1858f5307873c439','null','every 1h',1798218939072,1798222539038,1798222539038,0,'',2);
CREATE TABLE ledger (
    id      INTEGER PRIMARY KEY,
    origin  TEXT NOT NULL,
    instant INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    run     TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tokens  INTEGER NOT NULL,
    UNIQUE (origin, instant)
);
INSERT INTO ledger VALUES(1,'heartbeat:1858f5307873c439',1798218938606,1798218938623,'','failed',0);
INSERT INTO ledger VALUES(2,'heartbeat:1858f5307873c439',1798218939038,1798218939072,'','failed',0);
CREATE TABLE watches (origin TEXT PRIMARY KEY, handled TEXT NOT NULL, pending TEXT NOT NULL);
CREATE TABLE origin_labels (origin TEXT PRIMARY KEY, label TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO origin_labels VALUES('heartbeat:1858f5307873c439','Greet');
CREATE TABLE contents (
    hash TEXT PRIMARY KEY,
    data BLOB
);
INSERT INTO contents VALUES('7bd39a7cbcf687fd60f819645b8bcaf731a9f19cb102484a7b84530516d7e8b8',X'747275737465640a');
INSERT INTO contents VALUES('bec82af82ffb5a0736af8a2e422a03c8e73fe0ccca78ae2551a58b8f54702a54',X'2d2047726565742028686f75726c792c2077617463683a20606563686f2077617463686564203e3e2077617463682e6c6f6760290a');
INSERT INTO contents VALUES('eb7166ec478f898eaae90a9f27b401e68611ba4027d2fc766902cd853d700ccf',X'747275737465640a70726f706f7365640a');
INSERT INTO contents VALUES('e2c2147b9b1c54022e28d40e6bdc3185b031068b1bcf60500594517125b45a5c',X'627265770a');
CREATE TABLE snapshots (
    workspace TEXT PRIMARY KEY,
    taken     INTEGER NOT NULL,
    watched   TEXT NOT NULL,
    entries   TEXT NOT NULL
);
INSERT INTO snapshots VALUES('/home/ada/.vigil/workspace',1798218941570,'["AGENTS.md","HEARTBEAT.md","SOUL.md","USER.md","memory/MEMORY.md","skills"]','{"AGENTS.md":{"exists":true,"mode":420,"hash":"7bd39a7cbcf687fd60f819645b8bcaf731a9f19cb102484a7b84530516d7e8b8","size":8,"inode":10020962,"modified":1798218938421684738,"touched":1798218938421684738},"HEARTBEAT.md":{"exists":true,"mode":420,"hash":"bec82af82ffb5a0736af8a2e422a03c8e73fe0ccca78ae2551a58b8f54702a54","size":53,"inode":10020930,"modified":1798218938421498849,"touched":1798218938421498849},"SOUL.md":{"exists":true,"mode":420,"hash":"7bd39a7cbcf687fd60f819645b8bcaf731a9f19cb102484a7b84530516d7e8b8","size":8,"inode":10020978,"modified":1798218938421763656,"touched":1798218938421763656},"USER.md":{"exists":true,"mode":420,"hash":"7bd39a7cbcf687fd60f819645b8bcaf731a9f19cb102484a7b84530516d7e8b8","size":8,"inode":10021047,"modified":1798218938421602203,"touched":1798218940191680142}}');
CREATE TABLE windows (
    workspace TEXT PRIMARY KEY,
    authors   TEXT NOT NULL
);
INSERT INTO windows VALUES('/home/ada/.vigil/workspace','[{"agent":"helper","run":"7oxtthv3oy","chat":"terminal:local"}]');
CREATE TABLE proposals (
    id        TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    authors   TEXT NOT NULL,
    changes   TEXT NOT NULL,
    size      INTEGER NOT NULL,
    verdict   TEXT NOT NULL
);
INSERT INTO proposals VALUES('7f85735d716d6d6e','/home/ada/.vigil/workspace','[{"agent":"helper","run":"nx3ce27tcc","chat":"terminal:local"}]','[{"path":"USER.md","from":{"exists":true,"mode":420,"hash":"7bd39a7cbcf687fd60f819645b8bcaf731a9f19cb102484a7b84530516d7e8b8","size":8},"to":{"exists":true,"mode":420,"hash":"eb7166ec478f898eaae90a9f27b401e68611ba4027d2fc766902cd853d700ccf","size":17}},{"path":"skills","from":{},"to":{"exists":true,"mode":2147484141}},{"path":"skills/tea","from":{},"to":{"exists":true,"mode":2147484141}},{"path":"skills/tea/SKILL.md","from":{},"to":{"exists":true,"mode":420,"hash":"e2c2147b9b1c54022e28d40e6bdc3185b031068b1bcf60500594517125b45a5c","size":5}}]',72,'pending');
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','said','said',0,'CREATE VIRTUAL TABLE said USING fts5 (terms, content = '''', contentless_delete = 1, detail = none, tokenize = ascii)');
CREATE TABLE IF NOT EXISTS 'said_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO said_data VALUES(1,X'0626');
INSERT INTO said_data VALUES(10,X'00000000ff0000010106060006010101010100000102010102020000010301010303000001040101040400000105010105050000010601010606000001');
INSERT INTO said_data VALUES(137438953473,X'0000007305306272657701010864656c65676174650101046563686f0101026d640102046b64697201010170010207726f706f73656401010372756e010105736b696c6c0101037465610101047573657201011ec2a7373436353732366436393665363136633361366336663633363136630104070b070507040a06080607');
INSERT INTO said_data VALUES(274877906945,X'0000002a03306f6b05011ec2a737343635373236643639366536313663336136633666363336313663050405');
INSERT INTO said_data VALUES(412316860417,X'0000002a03306f6b09011ec2a737343635373236643639366536313663336136633666363336313663090405');
INSERT INTO said_data VALUES(549755813889,X'0000006204303530300a01056167656e740a010864656c65676174650a01046563686f0a01026d640a0107706c616e7465640a010372756e0a0105736c6565700a011ec2a7373436353732366436393665363136633361366336663633363136630a0406080b07050a0608');
INSERT INTO said_data VALUES(687194767361,X'0000002a03306f6b0f011ec2a7373436353732366436393665363136633361366336663633363136630f0405');
INSERT INTO said_data VALUES(824633720833,X'0000003d05306563686f1001036c6f6710010372616e100202756e10011ec2a737343635373236643639366536313663336136633666363336313663100407060605');
CREATE TABLE IF NOT EXISTS 'said_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO said_idx VALUES(1,X'',2);
INSERT INTO said_idx VALUES(2,X'',2);
INSERT INTO said_idx VALUES(3,X'',2);
INSERT INTO said_idx VALUES(4,X'',2);
INSERT INTO said_idx VALUES(5,X'',2);
INSERT INTO said_idx VALUES(6,X'',2);
CREATE TABLE IF NOT EXISTS 'said_docsize'(id INTEGER PRIMARY KEY, sz BLOB, origin INTEGER);
INSERT INTO said_docsize VALUES(1,X'11',1);
INSERT INTO said_docsize VALUES(5,X'02',2);
INSERT INTO said_docsize VALUES(9,X'02',3);
INSERT INTO said_docsize VALUES(10,X'09',4);
INSERT INTO said_docsize VALUES(15,X'02',5);
INSERT INTO said_docsize VALUES(16,X'06',6);
CREATE TABLE IF NOT EXISTS 'said_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO said_config VALUES('version',4);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('outbox',8);
INSERT INTO sqlite_sequence VALUES('runs',5);
INSERT INTO sqlite_sequence VALUES('inbox',5);
INSERT INTO sqlite_sequence VALUES('steps',17);
CREATE INDEX runs_by_root ON runs (root, ended);
CREATE INDEX open_turns ON runs (address, seq) WHERE ended = 0 AND turn > 0;
CREATE INDEX open_runs ON runs (seq) WHERE ended = 0;
CREATE INDEX steps_by_run ON steps (run);
CREATE INDEX steps_by_chat ON steps (chat, turn) WHERE chat IS NOT NULL;
CREATE INDEX inbox_by_run ON inbox (run);
CREATE INDEX outbox_by_address ON outbox (address);
CREATE TRIGGER unsay AFTER DELETE ON steps WHEN old.chat IS NOT NULL BEGIN
    DELETE FROM said WHERE rowid = old.id;
END;
CREATE INDEX runs_by_chat ON runs (address);
CREATE INDEX ended_roots ON runs (ended) WHERE parent = '' AND ended > 0;
CREATE INDEX history_by_age ON steps (at) WHERE chat IS NOT NULL;
CREATE INDEX traffic_by_age ON steps (at) WHERE chat IS NOT NULL AND details != '{}';
PRAGMA writable_schema=OFF;
COMMIT;
