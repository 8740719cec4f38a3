"""Secrets that follow a name in text."""

import json

import pytest

from bot.redaction import MASK, redact, redact_value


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
