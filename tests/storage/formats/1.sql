BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE cards (
	channel TEXT NOT NULL, 
	ts TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	place TEXT, 
	route TEXT, 
	digest BOOLEAN NOT NULL, 
	revision INTEGER NOT NULL, 
	drawn TEXT NOT NULL, 
	PRIMARY KEY (channel, ts, request_id)
);
INSERT INTO "cards" VALUES('C0000000007','1799065771.124661','req_1a2e0ad1c6e5d1b41e06e07','C0000000007','large-refunds',0,2,'3dc88bdf0cf035d67be2f028a0bd016d');
INSERT INTO "cards" VALUES('C0000000006','1799065771.153148','req_1a2e0ad1c8d0e93a52c5bb2','C0000000006','support',0,1,'ea886a8747571ad5b37e75d73d6e9a79');
INSERT INTO "cards" VALUES('D0000000004','1799067571.210504','req_1a2e0ad1c6e5d1b41e06e07','U0000000004','managers',0,2,'d5ae06e76b165094d2f51165fb2ab3ef');
CREATE TABLE events (
	seq INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	type TEXT NOT NULL, 
	request_id TEXT, 
	agent TEXT, 
	actor TEXT, 
	data TEXT NOT NULL, 
	seal TEXT, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "events" VALUES(1,1.79906577109873294833e+09,'key_created',NULL,'shop',NULL,'{"key":"key_39767a92","digest":"a248aa7b55f81451be112f10097a5e09ec0b7be235a45a2dcea4fd478346f2bf"}',NULL,'00f6568c5954189fa8e2f3f0c048da43c2634e57b5b209019bb2714c9c69e7f4');
INSERT INTO "events" VALUES(2,1.79906577110483384138e+09,'requested','req_1a2e0ad1c6062f13ac5de5f','shop',NULL,'{"action":"read_file","kind":"approval","digest":"676fd033a52dcd3c58a3d6230b126c44d3ffab24f4a71abb9ef4b2f3d8a1cf14","rule":"rule 3","effect":"allow","policy":"04a0057690ec"}',NULL,'ce8aeab20cbf0802ed4451017317ad0e761f99f1b0b32730855bb0a6bd211435');
INSERT INTO "events" VALUES(3,1.79906577110483384138e+09,'resolved','req_1a2e0ad1c6062f13ac5de5f','shop',NULL,'{"status":"approved","decided_by":"policy"}','a75208c2bb6881e773da4faaac5377d6034836533f7ff71d6fb720a74c1e4408','ccad8382bd6ba5af88039146feed46f375b00e1a830acaeda1091c4ff9209d68');
INSERT INTO "events" VALUES(4,1.79906577110966920847e+09,'requested','req_1a2e0ad1c65447a3aec9b80','shop',NULL,'{"action":"drop_table","kind":"approval","digest":"e65e1b6556879847bd1542668d0b91aa604b70fb16138bc98eb599a928d38f85","rule":"rule 4","effect":"deny","policy":"04a0057690ec"}',NULL,'d0eb24528a7d0a8b50f6bcc89dd0d195971be9f3f5eea90a33c61c415c67a638');
INSERT INTO "events" VALUES(5,1.79906577110966920847e+09,'resolved','req_1a2e0ad1c65447a3aec9b80','shop',NULL,'{"status":"rejected","decided_by":"policy","reason":"Never drop anything."}','1bbe8ea790b9026d9491d4d166f3ad3bd23c69f0b7f158581afb6a1eccf66f24','62ec7f98926d2fec2f6f7e08fa48d0c0fec778b851b07dd26ecd487d8cd554ea');
INSERT INTO "events" VALUES(6,1.79906577111332368853e+09,'claimed','req_1a2e0ad1c6062f13ac5de5f','shop',NULL,'{"digest":"676fd033a52dcd3c58a3d6230b126c44d3ffab24f4a71abb9ef4b2f3d8a1cf14"}','e3a6cff7a3d009180fad29e14c50f30f4a2a7b6461fcffec569f3a4aa7d541c3','63872951a7ac928b775e184bc68c4528b79a95a8d333c0994cab5952b8607ccc');
INSERT INTO "events" VALUES(7,1.79906577111626386645e+09,'reported','req_1a2e0ad1c6062f13ac5de5f','shop',NULL,'{"status":"succeeded"}','9a207a538b4ae5e466aaf8ae3c96772abf459a0d03aee472abadd6a65b21bbb9','16000320db7a58a21f4c17f69c668db8ee7d0a39f686fd4d74fc21866e0603b4');
INSERT INTO "events" VALUES(8,1.79906577111825180049e+09,'requested','req_1a2e0ad1c6e5d1b41e06e07','shop',NULL,'{"action":"refund","kind":"approval","digest":"b3eeda0c301cbd5a975a1d5e74cb980a6962bbe7ad95acca74025324ec492de4","rule":"rule 2","effect":"ask","policy":"04a0057690ec"}',NULL,'6e72e7ea0e2932846cffa83dff6fe6c531143b9da674ce692d114f667b1a9022');
INSERT INTO "events" VALUES(9,1.79906577111825180049e+09,'opened','req_1a2e0ad1c6e5d1b41e06e07','shop',NULL,'{"route":"large-refunds","needed":2}','70ff09687d6d18b1a35363b936e20c0a51c5f79e6a9dbc7d8d61a5bc812a14ad','84de771ff5d02bc3d863bd32deba94c63980fb062a040fd38dfc986351d1ad96');
INSERT INTO "events" VALUES(10,1.799065771128111124e+09,'viewed','req_1a2e0ad1c6e5d1b41e06e07','shop','U0000000001','{"revision":1}','70ff09687d6d18b1a35363b936e20c0a51c5f79e6a9dbc7d8d61a5bc812a14ad','f37654f5e54b3ad07abea91e857b6f29d70217db30f496e3d23138cfcbeb3178');
INSERT INTO "events" VALUES(11,1.799065771139166832e+09,'edited','req_1a2e0ad1c6e5d1b41e06e07','shop','U0000000001','{"revision":2,"digest":"3b0dc1b0e29282e9346a81e0f7a1ca57e9480049e211e58cfba50f427a44497e","route":"large-refunds","policy":"04a0057690ec"}',NULL,'9590152776dda4036b80a6d1771ea736ebf1db98c0c074f2e47849ddcdb3d58a');
INSERT INTO "events" VALUES(12,1.799065771139166832e+09,'voted','req_1a2e0ad1c6e5d1b41e06e07','shop','U0000000001','{"name":"Ana","choice":"approve","reason":"A slip","revision":2,"digest":"3b0dc1b0e29282e9346a81e0f7a1ca57e9480049e211e58cfba50f427a44497e","seats":{"large-refunds":"U0000000001"}}','cb53b1a4824523cb5c2eb074a4ed1a9a3e4c665a3a38a4d424d37f735ba4f20a','a7cb9cb0cc57575f4b7df4bc9b9eba1fdf05e4f70d6566de1f3b4bfef0f9d4f9');
INSERT INTO "events" VALUES(13,1.79906577114991235739e+09,'requested','req_1a2e0ad1c8d0e93a52c5bb2','shop',NULL,'{"action":"deploy","kind":"feedback","digest":"245f3b6ffd75ea33d5b041f7646edf448d265c693149512b3e28d8fa703855ff","effect":"ask","policy":"04a0057690ec"}',NULL,'3efd9b79eb097aaac9c2b69f84936f155a777dbdc4eae23670c4074a59ef2993');
INSERT INTO "events" VALUES(14,1.79906577114991235739e+09,'opened','req_1a2e0ad1c8d0e93a52c5bb2','shop',NULL,'{"route":"support","needed":1}','95af64adfbfe168f01c5a5b0f51dd6c80477dcd1ea5a3570329eef7afe13d865','fd23f92e1e9dc39458f2dd757543d150a9cce8dd432a60fa1c52ed5957a62ad8');
INSERT INTO "events" VALUES(15,1.79906577116647267344e+09,'voted','req_1a2e0ad1c8d0e93a52c5bb2','shop','U0000000002','{"name":"Ben","choice":"answer","revision":1,"digest":"245f3b6ffd75ea33d5b041f7646edf448d265c693149512b3e28d8fa703855ff","seats":{"support":"U0000000002"},"answer":"03ec9126d308b8623c9936f22166189a97366dff73340a3abed90896d6f5cc07"}',NULL,'2c42741010dbfe64ac72983526a052bafc574b358247e4619b979f89d259c61e');
INSERT INTO "events" VALUES(16,1.79906577116647267344e+09,'resolved','req_1a2e0ad1c8d0e93a52c5bb2','shop',NULL,'{"status":"answered","decided_by":"reviewers"}','588e9131e63b56ee8eba54a85224b1a2369136b65e4bd35de44e7fa3ce846364','85962de3168c39d3b5c96d57629ab9018ffb985db26c173c04b5944627221ba4');
INSERT INTO "events" VALUES(17,1.79906577117734646801e+09,'away',NULL,NULL,'U0000000001','{"stand_in":"U0000000005","until":1799193599.999999}',NULL,'3efc26bf0fe06d9ec3b9df1a7c50b58ef9d21aade417c11ae6a39d0515ad3c48');
INSERT INTO "events" VALUES(18,1.79906757120446491237e+09,'escalated','req_1a2e0ad1c6e5d1b41e06e07','shop',NULL,'{"source":"large-refunds","route":"managers","cause":"timeout"}',NULL,'d0fff4aa127f7d19ba18175682228330934529ae9d37802970835ba3d61a557c');
INSERT INTO "events" VALUES(19,1.79906757120446491237e+09,'opened','req_1a2e0ad1c6e5d1b41e06e07','shop',NULL,'{"route":"managers","needed":1}','d918cb4ad4cad61bf0cdb4bd2e3a45764ca58b8daa300b81cb40b3eb19b4d167','a8f764a6f63fd02d82cb2fb34a550ba3c7289df7daaf24ed785154dd59ea1b47');
CREATE TABLE head (
	id INTEGER NOT NULL, 
	seq BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	job BIGINT NOT NULL, 
	registry BIGINT NOT NULL, 
	pending TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "head" VALUES(1,19,'a8f764a6f63fd02d82cb2fb34a550ba3c7289df7daaf24ed785154dd59ea1b47',6,2,'{"shop": 1}');
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	place TEXT NOT NULL, 
	route TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	failure TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE queue (
	request_id TEXT NOT NULL, 
	pool TEXT NOT NULL, 
	route TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	deadline DOUBLE NOT NULL, 
	escalated BOOLEAN NOT NULL, 
	excused TEXT NOT NULL, 
	PRIMARY KEY (request_id, pool)
);
INSERT INTO "queue" VALUES('req_1a2e0ad1c6e5d1b41e06e07','b40df3411803cdbd3cfa468f72b6c434','large-refunds',1.79906577111825180049e+09,1.79907117120446491246e+09,0,' U0000000001 U0000000005 ');
INSERT INTO "queue" VALUES('req_1a2e0ad1c6e5d1b41e06e07','541521f8056307589357e88d2211b252','managers',1.79906577111825180049e+09,1.79907117120446491246e+09,1,' U0000000005 ');
CREATE TABLE registry (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (kind, name)
);
INSERT INTO "registry" VALUES('key','key_39767a92','{"id": "key_39767a92", "agent": "shop", "hash": "752d63214e0a3498c753a466e59ad00620e3d3b0ac7e0362b98b495a8fa2e826", "callback_secret": "unused", "created_at": 1799065771.098733, "callback": null, "revoked_at": null}');
INSERT INTO "registry" VALUES('away','U0000000001','{"stand_in": "U0000000005", "until": 1799193599.999999}');
CREATE TABLE replicas (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	hearing_since DOUBLE, 
	stopped BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE requests (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	status TEXT NOT NULL, 
	rule TEXT, 
	route TEXT, 
	decided_by TEXT, 
	created_at DOUBLE NOT NULL, 
	due_at DOUBLE, 
	erased BOOLEAN NOT NULL, 
	key_hash TEXT, 
	run_hash TEXT, 
	body TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "requests" VALUES(2,'req_1a2e0ad1c6062f13ac5de5f','shop','approved','rule 3',NULL,'policy',1.79906577110483384138e+09,NULL,0,NULL,NULL,'{"id":"req_1a2e0ad1c6062f13ac5de5f","agent":"shop","packet":{"action":"read_file","args":{"id":9223372036854775807,"text":"a\u0000語"},"checkpoint":{"step":1}},"created_at":1799065771.1048338,"salt":"4aaf10f13468021aa1d731a03580411c","policy_version":"04a0057690ec","effect":"allow","rule":"rule 3","status":"approved","decided_by":"policy","resolved_at":1799065771.1048338,"valid_until":1799069371.1048338,"claimed_at":1799065771.1133237,"outcome":{"status":"succeeded"}}');
INSERT INTO "requests" VALUES(4,'req_1a2e0ad1c65447a3aec9b80','shop','rejected','rule 4',NULL,'policy',1.79906577110966920847e+09,NULL,0,NULL,NULL,'{"id":"req_1a2e0ad1c65447a3aec9b80","agent":"shop","packet":{"action":"drop_table"},"created_at":1799065771.1096692,"salt":"bf83288c7ecd88c8c0a811109db40e05","policy_version":"04a0057690ec","effect":"deny","rule":"rule 4","status":"rejected","decided_by":"policy","reason":"Never drop anything.","resolved_at":1799065771.1096692}');
INSERT INTO "requests" VALUES(8,'req_1a2e0ad1c6e5d1b41e06e07','shop','pending','rule 2','large-refunds',NULL,1.79906577111825180049e+09,1.79907117120446491246e+09,0,NULL,'ab5a9709ae2905348eea4c188feaa87b','{"id":"req_1a2e0ad1c6e5d1b41e06e07","agent":"shop","packet":{"action":"refund","args":{"amount":850},"question":"Refund?","requested_by":"sam@example.com","run_id":"run-1"},"created_at":1799065771.1182518,"salt":"2cb5cc145014a59781629fd9303e412a","policy_version":"04a0057690ec","rule":"rule 2","requested_by":"sam@example.com","requester":{"id":"U0000000005","name":"Sam"},"routes":{"large-refunds":{"name":"large-refunds","reviewers":["ana@example.com","ben@example.com","cy@example.com"],"channel":"#finance","quorum":2,"require_reason":"always","timeout":1800.0,"on_timeout":"escalate","escalate_to":"managers"},"managers":{"name":"managers","reviewers":["lee@example.com"]}},"stages":[{"route":"large-refunds","rounds":[{"route":"large-refunds","needed":2,"opened_at":1799065771.1182518,"deadline":1799067571.1182518,"asked":true},{"route":"managers","cause":"timeout","needed":1,"opened_at":1799067571.204465,"deadline":1799071171.204465,"asked":true}]}],"votes":[{"user":"U0000000001","name":"Ana","choice":"approve","at":1799065771.1391668,"reason":"A slip","revision":2,"seats":{"large-refunds":"U0000000001"}}],"edits":[{"user":"U0000000001","args":{"amount":800},"at":1799065771.1391668}]}');
INSERT INTO "requests" VALUES(13,'req_1a2e0ad1c8d0e93a52c5bb2','shop','answered',NULL,'support','reviewers',1.79906577114991235739e+09,NULL,0,NULL,NULL,'{"id":"req_1a2e0ad1c8d0e93a52c5bb2","agent":"shop","packet":{"action":"deploy","kind":"feedback"},"created_at":1799065771.1499124,"salt":"ee78c13611a5291eca76155e5ca96e32","policy_version":"04a0057690ec","routes":{"support":{"name":"support","reviewers":["anyone"],"channel":"#approvals"}},"stages":[{"route":"support","rounds":[{"route":"support","needed":1,"opened_at":1799065771.1499124,"deadline":1799069371.1499124,"asked":true}]}],"votes":[{"user":"U0000000002","name":"Ben","choice":"answer","at":1799065771.1664727,"seats":{"support":"U0000000002"}}],"status":"answered","decided_by":"reviewers","answer":"Fine","resolved_at":1799065771.1664727}');
CREATE UNIQUE INDEX requests_id ON requests (id);
CREATE INDEX requests_agent ON requests (agent, number);
CREATE INDEX requests_status ON requests (agent, status, number);
CREATE INDEX requests_created ON requests (created_at);
CREATE INDEX queue_pool ON queue (pool, deadline);
CREATE INDEX cards_request ON cards (request_id);
CREATE INDEX requests_due ON requests (due_at) WHERE due_at IS NOT NULL;
CREATE UNIQUE INDEX requests_key ON requests (key_hash) WHERE key_hash IS NOT NULL;
CREATE INDEX requests_run ON requests (run_hash, number) WHERE run_hash IS NOT NULL;
CREATE INDEX events_request ON events (request_id, seq) WHERE request_id IS NOT NULL;
CREATE INDEX events_actor ON events (actor, type, seq) WHERE actor IS NOT NULL;
COMMIT;
