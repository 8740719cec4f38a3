BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('2');
CREATE TABLE attachments (
	request_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (request_id, position)
);
INSERT INTO "attachments" VALUES('req_1a2e182d72e4644bb4e0166',0,X'3120746F2064657374726F79');
CREATE TABLE cards (
	channel TEXT NOT NULL, 
	ts TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	place TEXT, 
	route TEXT, 
	in_batch BOOLEAN NOT NULL, 
	revision INTEGER NOT NULL, 
	drawn TEXT NOT NULL, 
	PRIMARY KEY (channel, ts, request_id)
);
INSERT INTO "cards" VALUES('C0000000006','1799079778.007884','req_1a2e182d6b9e48bd1da84a1','C0000000006','plain',0,1,'4cb25c3d9b92d33d0c28861cf357da46');
INSERT INTO "cards" VALUES('C0000000006','1799079778.018026','req_1a2e182d6dc44623413d6cd','C0000000006','plain',0,1,'a2af7695d29c3105d833f05ad6862905');
INSERT INTO "cards" VALUES('C0000000006','1799079778.043339','req_1a2e182d6f3dd1b2f54dcd3','C0000000006','support',0,1,'5f148f45439abe8ac6edd60f1e37445b');
INSERT INTO "cards" VALUES('C0000000007','1799079778.051306','req_1a2e182d6fef3370d71b846','C0000000007','pair',0,1,'f1ca1b0ba22b85ca9c5a104084399a9e');
INSERT INTO "cards" VALUES('C0000000006','1799079778.068858','req_1a2e182d710d0d7c7c77d02','C0000000006','plain',0,1,'5fa5103d3b022a740e5da267ec67db59');
INSERT INTO "cards" VALUES('C0000000006','1799079778.103166','req_1a2e182d72e4644bb4e0166','C0000000006','plain',0,1,'355533641cd8751fee71940d9cee0e40');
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
INSERT INTO "events" VALUES(1,1.79907977770861268046e+09,'policy_changed',NULL,NULL,NULL,'{"version":"04a0057690ec","source":"file","by":"root","where":"/srv/signoff/signoff.yml","digest":"f505812e352ce105a8338b10b01f1820ae42b2be335b1de3ae4ae4e3e4fdc437"}',NULL,'dcfb01353c6aa3b70d5c70daed2dd7dcd822e561c2e7d5ab0a4586e759f230f4');
INSERT INTO "events" VALUES(2,1.79907977775420236592e+09,'key_created',NULL,'shop',NULL,'{"key":"key_4a64b704","digest":"692d5ada1d73cdb390e8941396f96624ffbc3faf9d4a1dea22f716f536fa0523"}',NULL,'ccd75349537b52632f46517cd576bbe3e39bb708b5c3291a819f91283363314a');
INSERT INTO "events" VALUES(3,1.79907977786980080602e+09,'policy_changed',NULL,NULL,NULL,'{"version":"826a1dd1f4a4","previous":"04a0057690ec","source":"file","by":"root","where":"/srv/signoff/signoff.yml","digest":"421dd51ccf780cf0e62cc9af77c74ef4d2b143bd2d327deac73dd2b4fc428a43"}',NULL,'996c94e5eb15d98b99da594ead5fcadc7ed2ff318e79d2ff67290377f82789bd');
INSERT INTO "events" VALUES(4,1.79907977787929272651e+09,'requested','req_1a2e182d657d001193d0b64','shop',NULL,'{"action":"refund","kind":"approval","digest":"ebf30eb3cc1434bf1fd5402137d89028376824f4437cb817c544baccce8b9e0e","rule":"rule 1","effect":"allow","policy":"826a1dd1f4a4"}',NULL,'d678594cbe0f1d34832513c1c2fcbbb233e6199438302f3870985fdd44b81d36');
INSERT INTO "events" VALUES(5,1.79907977787929272651e+09,'resolved','req_1a2e182d657d001193d0b64','shop',NULL,'{"status":"approved","decided_by":"policy"}','c09babfbf381a3059fa7ddc6e9d60f23d34d3df9dc3632ef4d8432c463613a5a','7f7b096ea9866c4b90da5ee2079b2e6b3533a3cdadcd3bfd4e97c7d74a214de5');
INSERT INTO "events" VALUES(6,1.79907977797751331334e+09,'requested','req_1a2e182d6b9e48bd1da84a1','shop',NULL,'{"action":"refund","kind":"approval","digest":"081811a92a0c854bfa125514a6e0b10b4e626e33f5ef1fe939178309c7829a56","rule":"rule 1","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'7b8209ebc8338e1eb6eda2b3460036b0fb671f7ab869da2ccd148cdefa138197');
INSERT INTO "events" VALUES(7,1.79907977797751331334e+09,'limit_reached','req_1a2e182d6b9e48bd1da84a1','shop',NULL,'{"limit":"payouts"}','18e916757d902ff2c2ba3ab9881858622841afdacb387c6711df2e3b5318e35a','d4015a524b9bb79880c902f9b58ed544666b5398a01da7ad6173bfad506fa109');
INSERT INTO "events" VALUES(8,1.79907977799766302107e+09,'opened','req_1a2e182d6b9e48bd1da84a1','shop',NULL,'{"route":"plain","needed":1}','a5fc7c93cd1e8a3c34db4e22a5e88a43676f8ab0473c6614cc3469d0f83a1716','68111eefd128b21c3bce919eb14a71ba965170cb6c9286b22e6fa9d44f7388dd');
INSERT INTO "events" VALUES(9,1.79907977801245737075e+09,'requested','req_1a2e182d6dc44623413d6cd','shop',NULL,'{"action":"test","kind":"approval","digest":"98b4fb83bb1a06ab7aefed86a9a6278e1d559c9f701fdc544b5df8cf145add6a","rule":"rule 2","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'6ea93221693038f1ff09031aebb08e8050336284c95fac9cb186b000d2372cc0');
INSERT INTO "events" VALUES(10,1.79907977801245737075e+09,'opened','req_1a2e182d6dc44623413d6cd','shop',NULL,'{"route":"plain","needed":1}','9a5e21b1e78cf2532e018cecbf9700c413940e78ec33fcf4e7de90f0d29df555','948d7e3df74bbd4908d73e23046e055775ce314b30e222bee0fb962ba594fd63');
INSERT INTO "events" VALUES(11,1.79907977802114534375e+09,'voted','req_1a2e182d6dc44623413d6cd','shop','U0000000001','{"name":"Ana","choice":"approve","revision":1,"digest":"98b4fb83bb1a06ab7aefed86a9a6278e1d559c9f701fdc544b5df8cf145add6a","seats":{"plain":"U0000000001"},"for_run":true}',NULL,'9b0563d59612f93e87c55e758a42301fc37ccbc6b008216901b0cda902a1a7aa');
INSERT INTO "events" VALUES(12,1.79907977802114534375e+09,'resolved','req_1a2e182d6dc44623413d6cd','shop',NULL,'{"status":"approved","decided_by":"reviewers"}',NULL,'0f87a5e4b552093bfecfa48aa6a74f33990ac681e294791a6290e55557943501');
INSERT INTO "events" VALUES(13,1.79907977802114534375e+09,'repeats_started','req_1a2e182d6dc44623413d6cd','shop',NULL,'{"max":3,"until":1799080678.0211453}','0dc290efea7d1a1a3b520a49ccec9b33ca4152c41bbf0d0311a9223514b164fb','7382cb4907f0f3b46f822b0c83c8ef21547b63f77789df02e63c75d3e2cfefd0');
INSERT INTO "events" VALUES(14,1.7990797780315394401e+09,'repeated','req_1a2e182d6dc44623413d6cd','shop',NULL,'{"request":"req_1a2e182d6ef22425db1b106"}','de5cb7528cf6ed2a583155dc7ca21defa4e060fc626dc75ed8251bae821f5d26','7da3664a90c01d907b30f969cba32032998b84041bc3d4053bda35e06656dea0');
INSERT INTO "events" VALUES(15,1.79907977803149819371e+09,'requested','req_1a2e182d6ef22425db1b106','shop',NULL,'{"action":"test","kind":"approval","digest":"7b0a04dd3704195403c2684b0972018aeb19f1f5a0cd9d502cab3ff5ee1667ba","rule":"rule 2","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'e335267e1dbe966517017e4324e4acc55185282249a8070a360d93ab3d2edbad');
INSERT INTO "events" VALUES(16,1.79907977803149819371e+09,'resolved','req_1a2e182d6ef22425db1b106','shop',NULL,'{"status":"approved","decided_by":"policy","reason":"A repeat of req_1a2e182d6dc44623413d6cd, approved for this run by Ana."}','00927ebf2ce2064cf8390f9824d8f99a60c7511ac782a213ba7b2db6088240a1','206091d3e28aaa2c35fd6000b27a4ef00f0272ef90c34222d64cdc57f73cece7');
INSERT INTO "events" VALUES(17,1.79907977803522062297e+09,'requested','req_1a2e182d6f3dd1b2f54dcd3','shop',NULL,'{"action":"own","kind":"approval","digest":"da4f59c53aff70f7a71d1a3e23d66f35a555481d36e99d5ca296023ce1994efb","rule":"rule 3","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'bdd9368d3468c522831ad734b77b6fe8a211c02919977c4292400b57da047aa3');
INSERT INTO "events" VALUES(18,1.79907977803522062297e+09,'narrowed','req_1a2e182d6f3dd1b2f54dcd3','shop',NULL,'{"route":"support","owners":["U0000000001"]}',NULL,'437b81b6518f29ca6a23a26e4735cad18d3727e31c227945f1456b93739d375b');
INSERT INTO "events" VALUES(19,1.79907977803522062297e+09,'opened','req_1a2e182d6f3dd1b2f54dcd3','shop',NULL,'{"route":"support","needed":1}','043466e2a74851b045b2a7a9b32a05b7e01b7b5c16ca3003ef60662c23941fb5','660e0538ee2167c53529fb5e5483189761795e05285b468973fc41cd2c849dee');
INSERT INTO "events" VALUES(20,1.79907977804655718799e+09,'requested','req_1a2e182d6fef3370d71b846','shop',NULL,'{"action":"pay","kind":"approval","digest":"c1adbbb01a333a64e48884e7ab6d1783873d7b4c2fbbe29e751f4265836c9b17","rule":"rule 4","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'9b60e6190b13cd594fd51f4e30e8a2194cd5e83dbf32f9802e87944722fe73c7');
INSERT INTO "events" VALUES(21,1.79907977804655718799e+09,'opened','req_1a2e182d6fef3370d71b846','shop',NULL,'{"route":"pair","needed":2}','77306b788e5247c856629fa9b36d9bf49b28107d3787cfa0e109e5f64076e7fc','2714906f68e650e95dbcbf23da071ee78c5c63edd70633c70bf4fff1d3ac3d30');
INSERT INTO "events" VALUES(22,1.79907977805384492872e+09,'voted','req_1a2e182d6fef3370d71b846','shop','U0000000001','{"name":"Ana","choice":"approve","revision":1,"digest":"c1adbbb01a333a64e48884e7ab6d1783873d7b4c2fbbe29e751f4265836c9b17","seats":{"pair":"U0000000001"}}','16357773f76ded3e156d93bea00d664e0bf71bd9b3cf7effcd8b29b5e42c81b4','21111f883d1074ede61988e815fd66a12deea3ff09d3d584b7c26020b1e3f05e');
INSERT INTO "events" VALUES(23,1.79907977806448674202e+09,'requested','req_1a2e182d710d0d7c7c77d02','shop',NULL,'{"action":"deploy","kind":"approval","digest":"28ad1df8a45bdf02afec6ea6737842e2ae53d013b5572a386718f4940f6e7fe0","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'0581074c72d7cf4b04e51bf561ed688b406e0b817e374906b278234cccdf35d4');
INSERT INTO "events" VALUES(24,1.79907977806448674202e+09,'opened','req_1a2e182d710d0d7c7c77d02','shop',NULL,'{"route":"plain","needed":1}','997fb627c165a6b9a20e50ca9bcf28061c02b21415789f57934bcf0756ce1b91','8b568a78f65d2093ab86b1b33ba82f285bb7322407454df8702c63bb092725ae');
INSERT INTO "events" VALUES(25,1.79907977808245348925e+09,'voted','req_1a2e182d710d0d7c7c77d02','shop','U0000000001','{"name":"Ana","choice":"reject","revision":1,"digest":"28ad1df8a45bdf02afec6ea6737842e2ae53d013b5572a386718f4940f6e7fe0","seats":{"plain":"U0000000001"}}',NULL,'aa32633d63dae9901168ef9a8cf314d0348e7b057ed9b2650b40758b8e227032');
INSERT INTO "events" VALUES(26,1.79907977808245348925e+09,'sent_back','req_1a2e182d710d0d7c7c77d02','shop','U0000000001','{"question":"509036ccbeb2c14edb18b498721ce48db66fa20a4dec3625d6088d021b4213cb"}',NULL,'2be270fa4742299fe8ea57938d6d01abd822adf7dbb0f5cc1e363e1a7c30ae2f');
INSERT INTO "events" VALUES(27,1.79907977808245348925e+09,'resolved','req_1a2e182d710d0d7c7c77d02','shop',NULL,'{"status":"rejected","decided_by":"reviewers"}','d03ebd2c1aa9a32d56759aecdc9b619d506f085c138b079673df19abf61d10af','02dd0f09620800951f940feca72790330851b80603ef046b23e1ce8044d0cd3e');
INSERT INTO "events" VALUES(28,1.7990797780952215195e+09,'revised','req_1a2e182d710d0d7c7c77d02','shop',NULL,'{"request":"req_1a2e182d72e4644bb4e0166"}','a721f76f0e631917d13e152bb42c3442c98df9f6b236aa950827d191b776cb59','acb8675cf3e26ed8408b0a26d6511b95716ae7bea91cbb99fb4f86f22c49bb3e');
INSERT INTO "events" VALUES(29,1799079778.09495,'requested','req_1a2e182d72e4644bb4e0166','shop',NULL,'{"action":"deploy","kind":"approval","digest":"9aca6dd12708ba472b52b859835a8b1216c24c83ae05722cd6c7d1f04179069b","effect":"ask","policy":"826a1dd1f4a4"}',NULL,'430e73043fb5218b430d6e69d9cfacebaa24e0f01a8f292da72e4bcab0d8a752');
INSERT INTO "events" VALUES(30,1799079778.09495,'attached','req_1a2e182d72e4644bb4e0166','shop',NULL,'{"links":["e39bb8b5dd9c6b817ca6caf109f65807df9888dbebc02d5dd2b37d4adb14c108"],"files":["d60b28dcd8b043b84fea5e89774d2f7e9f1274039c32413e0f81740d7b618841"]}',NULL,'4a1acf917e75dbde4568231056ede8849923999b5fc83ae9adbc708608b91979');
INSERT INTO "events" VALUES(31,1799079778.09495,'revises','req_1a2e182d72e4644bb4e0166','shop',NULL,'{"request":"req_1a2e182d710d0d7c7c77d02","reply":"3d1c135849e8722d555b11383739a50f0f7839c85cfa023cc18826ec839a09a0"}',NULL,'41788011c97ebac0474c17cc42370d719c2407d93d9ca696a29e9adad69a6f14');
INSERT INTO "events" VALUES(32,1799079778.09495,'opened','req_1a2e182d72e4644bb4e0166','shop',NULL,'{"route":"plain","needed":1}','6903555fa529f8ec725767321e841d15da6aeffceb4ca1455393ecf096c8ea31','c0281ee84631562dd83b64ac0f9e50051ce08bfbaeb0e8ee05131946626ff9e9');
CREATE TABLE head (
	id INTEGER NOT NULL, 
	seq BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	job BIGINT NOT NULL, 
	registry BIGINT NOT NULL, 
	pending TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "head" VALUES(1,32,'c0281ee84631562dd83b64ac0f9e50051ce08bfbaeb0e8ee05131946626ff9e9',17,3,'{"shop": 4}');
CREATE TABLE "outbox" (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	data TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	failure TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE policies (
	seq INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	data TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "policies" VALUES(1,'04a0057690ec',1.79907977770861268046e+09,'{"version":"04a0057690ec","source":"file","by":"root","where":"/srv/signoff/signoff.yml","digest":"f505812e352ce105a8338b10b01f1820ae42b2be335b1de3ae4ae4e3e4fdc437"}','
admins: [lee@example.com]
roles:
  finance: [ana@example.com, ben@example.com, cy@example.com]
routes:
  support:
    channel: "#approvals"
    reviewers: anyone
  large-refunds:
    channel: "#finance"
    reviewers: [role:finance]
    quorum: 2
    require_reason: always
    timeout: 30m
    on_timeout: escalate
    escalate_to: managers
  managers:
    reviewers: [lee@example.com]
rules:
  - {action: refund, when: args.amount <= 50, then: allow}
  - {action: refund, when: args.amount > 500, route: large-refunds}
  - {action: "read_*", then: allow}
  - {action: "drop_*", then: deny, reason: Never drop anything.}
default_route: support
');
INSERT INTO "policies" VALUES(3,'826a1dd1f4a4',1.79907977786980080602e+09,'{"version":"826a1dd1f4a4","previous":"04a0057690ec","source":"file","by":"root","where":"/srv/signoff/signoff.yml","digest":"421dd51ccf780cf0e62cc9af77c74ef4d2b143bd2d327deac73dd2b4fc428a43"}','
admins: [lee@example.com]
link_hosts: [example.com]
routes:
  support: {channel: "#approvals", reviewers: [ana@example.com, ben@example.com], hours: Mon-Sun 00:00-24:00 Europe/Berlin, reviewers_from: args.owner}
  pair: {channel: "#finance", reviewers: [ana@example.com, ben@example.com], quorum: 2}
  plain: {channel: "#approvals", reviewers: anyone}
rules:
  - {action: refund, then: allow, limits: [{name: payouts, sum: args.amount, max: 0.3, per: 1d, by: agent}]}
  - {action: test, repeats: {for: 15m, max: 3, vary: [file]}}
  - {action: own, route: support}
  - {action: pay, route: pair}
default_route: plain
');
CREATE TABLE queue (
	request_id TEXT NOT NULL, 
	pool TEXT NOT NULL, 
	route TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	deadline DOUBLE NOT NULL, 
	escalated BOOLEAN NOT NULL, 
	excused TEXT NOT NULL, call TEXT, 
	PRIMARY KEY (request_id, pool)
);
INSERT INTO "queue" VALUES('req_1a2e182d6b9e48bd1da84a1','815a25c0382607425169985e05e66c9a','plain',1.79907977797751331334e+09,1.79908337797751331334e+09,0,'  ','0b013d477534f0c0d364222540324b04');
INSERT INTO "queue" VALUES('req_1a2e182d6f3dd1b2f54dcd3','a56c89649484d647b8de91d3a391f69f','support',1.79907977803522062297e+09,1.79908337803522062306e+09,0,'  ','a0415b1b8e2aa9585f0d33bb21f0852f');
INSERT INTO "queue" VALUES('req_1a2e182d6fef3370d71b846','5345d087952c91bfa9ae1d5d0e219211','pair',1.79907977804655718799e+09,1.79908337804655718799e+09,0,' U0000000001 ','7aedce8982a2ee44966aa0734ac46493');
INSERT INTO "queue" VALUES('req_1a2e182d72e4644bb4e0166','815a25c0382607425169985e05e66c9a','plain',1799079778.09495,1799083378.09495,0,'  ','6d2aa6587d27bfc2b6b0c55f7bb5721b');
CREATE TABLE registry (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (kind, name)
);
INSERT INTO "registry" VALUES('policy','in_force','{"version": "826a1dd1f4a4", "text": "\nadmins: [lee@example.com]\nlink_hosts: [example.com]\nroutes:\n  support: {channel: \"#approvals\", reviewers: [ana@example.com, ben@example.com], hours: Mon-Sun 00:00-24:00 Europe/Berlin, reviewers_from: args.owner}\n  pair: {channel: \"#finance\", reviewers: [ana@example.com, ben@example.com], quorum: 2}\n  plain: {channel: \"#approvals\", reviewers: anyone}\nrules:\n  - {action: refund, then: allow, limits: [{name: payouts, sum: args.amount, max: 0.3, per: 1d, by: agent}]}\n  - {action: test, repeats: {for: 15m, max: 3, vary: [file]}}\n  - {action: own, route: support}\n  - {action: pay, route: pair}\ndefault_route: plain\n", "file_version": "826a1dd1f4a4", "file_text": null, "outdated": []}');
INSERT INTO "registry" VALUES('key','key_4a64b704','{"id": "key_4a64b704", "agent": "shop", "hash": "e7ee60b95caf4f5e4b637fd7a3c6e2d49aa638658698c485efef13f3f8127061", "callback_secret": "whsec_VpSi0pbjEGsTIlHdQ+RHlgWpdLVSigNYvPkiskoeH4g=", "created_at": 1799079777.7542024, "callback": null, "revoked_at": null, "topics": null}');
CREATE TABLE rejections (
	call TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (call)
);
INSERT INTO "rejections" VALUES('6d2aa6587d27bfc2b6b0c55f7bb5721b','req_1a2e182d710d0d7c7c77d02',1.79916617808245348931e+09);
CREATE TABLE repeats (
	"key" TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	PRIMARY KEY ("key", request_id)
);
INSERT INTO "repeats" VALUES('ee03614613a0729967d60372acfb3052d64fce043a98d98f0cdeb5f0845c2ca0','req_1a2e182d6dc44623413d6cd');
CREATE TABLE replicas (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	connected_since DOUBLE, 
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
INSERT INTO "requests" VALUES(4,'req_1a2e182d657d001193d0b64','shop','approved','rule 1',NULL,'policy',1.79907977787929272651e+09,NULL,0,NULL,NULL,'{"id":"req_1a2e182d657d001193d0b64","agent":"shop","packet":{"action":"refund","args":{"amount":0.2}},"created_at":1799079777.8792927,"salt":"abcdcd7cb4183da6ed438f7bf0a82016","policy_version":"826a1dd1f4a4","effect":"allow","rule":"rule 1","status":"approved","decided_by":"policy","resolved_at":1799079777.8792927,"valid_until":1799083377.8792927}');
INSERT INTO "requests" VALUES(6,'req_1a2e182d6b9e48bd1da84a1','shop','pending','rule 1','plain',NULL,1.79907977797751331334e+09,1.79908337797751331334e+09,0,NULL,NULL,'{"id":"req_1a2e182d6b9e48bd1da84a1","agent":"shop","packet":{"action":"refund","args":{"amount":0.2}},"created_at":1799079777.9775133,"salt":"60269a028a0347caa106b76cd3d88585","policy_version":"826a1dd1f4a4","rule":"rule 1","past_limit":{"label":"payouts","description":"0.3 a day for each agent (payouts)","used":"0.2"},"routes":{"plain":{"name":"plain","reviewers":["anyone"],"channel":"#approvals"}},"stages":[{"route":"plain","rounds":[{"route":"plain","needed":1,"opened_at":1799079777.9775133,"deadline":1799083377.9775133,"asked":true,"sent_to":["C0000000006"],"people_hash":"d4cbb29"}]}]}');
INSERT INTO "requests" VALUES(9,'req_1a2e182d6dc44623413d6cd','shop','approved','rule 2','plain','reviewers',1.79907977801245737075e+09,1.79908067802114534378e+09,0,NULL,'11022cf7747dd141e640ed9709a413fd','{"id":"req_1a2e182d6dc44623413d6cd","agent":"shop","packet":{"action":"test","args":{"file":"a"},"run_id":"r"},"created_at":1799079778.0124574,"salt":"c353861c3fb330f5bc60073626a5bcfc","policy_version":"826a1dd1f4a4","rule":"rule 2","run_approval":{"key":"ee03614613a0729967d60372acfb3052d64fce043a98d98f0cdeb5f0845c2ca0","terms":{"duration":900.0,"max":3,"vary":["file"],"rule_id":"550c6d56c7f96642976704b990711395"},"until":1799080678.0211453,"used":1},"routes":{"plain":{"name":"plain","reviewers":["anyone"],"channel":"#approvals"}},"stages":[{"route":"plain","rounds":[{"route":"plain","needed":1,"opened_at":1799079778.0124574,"deadline":1799083378.0124574,"asked":true,"sent_to":["C0000000006"],"people_hash":"d4cbb29"}],"passed_by":"plain"}],"votes":[{"user":"U0000000001","name":"Ana","choice":"approve","at":1799079778.0211453,"seats":{"plain":"U0000000001"},"saw":{"masked":[],"cut":false},"for_run":true}],"status":"approved","decided_by":"reviewers","resolved_at":1799079778.0211453,"valid_until":1799083378.0211453}');
INSERT INTO "requests" VALUES(15,'req_1a2e182d6ef22425db1b106','shop','approved','rule 2',NULL,'policy',1.79907977803149819371e+09,1.79908337803149819371e+09,0,NULL,'11022cf7747dd141e640ed9709a413fd','{"id":"req_1a2e182d6ef22425db1b106","agent":"shop","packet":{"action":"test","args":{"file":"b"},"run_id":"r"},"created_at":1799079778.0314982,"salt":"90ac4a72553c37753449bec8474a0003","policy_version":"826a1dd1f4a4","rule":"rule 2","repeat_of":"req_1a2e182d6dc44623413d6cd","status":"approved","decided_by":"policy","reason":"A repeat of req_1a2e182d6dc44623413d6cd, approved for this run by Ana.","resolved_at":1799079778.0314982,"valid_until":1799083378.0314982}');
INSERT INTO "requests" VALUES(17,'req_1a2e182d6f3dd1b2f54dcd3','shop','pending','rule 3','support',NULL,1.79907977803522062297e+09,1.79908337803522062306e+09,0,NULL,NULL,'{"id":"req_1a2e182d6f3dd1b2f54dcd3","agent":"shop","packet":{"action":"own","args":{"owner":"ana@example.com"}},"created_at":1799079778.0352206,"salt":"504a6fbc1767f54443345fdc339e7969","policy_version":"826a1dd1f4a4","rule":"rule 3","routes":{"support":{"name":"support","reviewers":["ana@example.com","ben@example.com"],"channel":"#approvals","hours":{"zone":"Europe/Berlin","spans":[[0,10080]]},"reviewers_from":"args.owner"}},"stages":[{"route":"support","rounds":[{"route":"support","needed":1,"opened_at":1799079778.0352206,"deadline":1799083378.0352206,"asked":true,"sent_to":["C0000000006"],"people_hash":"70b26ac6","owners":["U0000000001"],"owners_revision":1}]}]}');
INSERT INTO "requests" VALUES(20,'req_1a2e182d6fef3370d71b846','shop','pending','rule 4','pair',NULL,1.79907977804655718799e+09,1.79908337804655718799e+09,0,NULL,NULL,'{"id":"req_1a2e182d6fef3370d71b846","agent":"shop","packet":{"action":"pay","args":{"to":"S-1"}},"created_at":1799079778.0465572,"salt":"39c37dda316b5a620ec43346aa28e57b","policy_version":"826a1dd1f4a4","rule":"rule 4","routes":{"pair":{"name":"pair","reviewers":["ana@example.com","ben@example.com"],"channel":"#finance","quorum":2}},"stages":[{"route":"pair","rounds":[{"route":"pair","needed":2,"opened_at":1799079778.0465572,"deadline":1799083378.0465572,"asked":true,"sent_to":["C0000000007"],"people_hash":"9ae6a048"}]}],"votes":[{"user":"U0000000001","name":"Ana","choice":"approve","at":1799079778.053845,"seats":{"pair":"U0000000001"},"saw":{"masked":[],"cut":false}}]}');
INSERT INTO "requests" VALUES(23,'req_1a2e182d710d0d7c7c77d02','shop','rejected',NULL,'plain','reviewers',1.79907977806448674202e+09,NULL,0,NULL,NULL,'{"id":"req_1a2e182d710d0d7c7c77d02","agent":"shop","packet":{"action":"deploy","can_revise":true},"created_at":1799079778.0644867,"salt":"245498da796e400eb7f1fb8891f4fa28","policy_version":"826a1dd1f4a4","revised_by":{"id":"req_1a2e182d72e4644bb4e0166","at":1799079778.09495,"reply":"A fix."},"routes":{"plain":{"name":"plain","reviewers":["anyone"],"channel":"#approvals"}},"stages":[{"route":"plain","rounds":[{"route":"plain","needed":1,"opened_at":1799079778.0644867,"deadline":1799083378.0644867,"asked":true,"sent_to":["C0000000006"],"people_hash":"d4cbb29"}]}],"votes":[{"user":"U0000000001","name":"Ana","choice":"reject","at":1799079778.0824535,"reason":"Why now?","seats":{"plain":"U0000000001"},"saw":{"masked":[],"cut":false},"asks":true}],"status":"rejected","decided_by":"reviewers","reason":"Why now?","resolved_at":1799079778.0824535}');
INSERT INTO "requests" VALUES(29,'req_1a2e182d72e4644bb4e0166','shop','pending',NULL,'plain',NULL,1799079778.09495,1799083378.09495,0,NULL,NULL,'{"id":"req_1a2e182d72e4644bb4e0166","agent":"shop","packet":{"action":"deploy","links":[{"url":"https://example.com/plan","label":"Plan"}],"attachments":[{"name":"plan.txt","media_type":"text/plain","size":12,"sha256":"97afe00c1a666c10f88d2116858d42bc3326890beb08dd134d954d11110dfb4b"}],"revises":"req_1a2e182d710d0d7c7c77d02","reply":"A fix."},"created_at":1799079778.09495,"salt":"271f63c850d4657067a0493f3c74ca61","policy_version":"826a1dd1f4a4","earlier":{"rejection":{"id":"req_1a2e182d710d0d7c7c77d02","at":1799079778.0824535,"user":"U0000000001","name":"Ana","reason":"Why now?","sent_back":true},"changed":[]},"routes":{"plain":{"name":"plain","reviewers":["anyone"],"channel":"#approvals"}},"stages":[{"route":"plain","rounds":[{"route":"plain","needed":1,"opened_at":1799079778.09495,"deadline":1799083378.09495,"asked":true,"sent_to":["C0000000006"],"people_hash":"d4cbb29"}]}],"files":[{"sha256":"97afe00c1a666c10f88d2116858d42bc3326890beb08dd134d954d11110dfb4b"}]}');
CREATE TABLE slack_ids (
	name TEXT NOT NULL, 
	id TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "slack_ids" VALUES('U0000000001','U0000000001');
INSERT INTO "slack_ids" VALUES('U0000000002','U0000000002');
INSERT INTO "slack_ids" VALUES('U0000000003','U0000000003');
INSERT INTO "slack_ids" VALUES('U0000000004','U0000000004');
INSERT INTO "slack_ids" VALUES('U0000000005','U0000000005');
INSERT INTO "slack_ids" VALUES('ana@example.com','U0000000001');
INSERT INTO "slack_ids" VALUES('ben@example.com','U0000000002');
CREATE TABLE usage (
	"key" TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	limit_id TEXT, 
	"before" TEXT NOT NULL, 
	"after" TEXT NOT NULL, 
	PRIMARY KEY ("key", at)
)
 WITHOUT ROWID

;
INSERT INTO "usage" VALUES('28588f16ab801bae996e49938a2ab107',1.79907977787929272651e+09,'c5ad032dab7d0a2ea74d94869b9c5d04','0','0.2');
CREATE TABLE views (
	person TEXT NOT NULL, 
	request_id TEXT NOT NULL, 
	address TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	drawn TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (person, request_id)
);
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
CREATE INDEX queue_call ON queue (call) WHERE call IS NOT NULL;
CREATE INDEX usage_limit ON usage (limit_id, at) WHERE limit_id IS NOT NULL;
COMMIT;
