"""Only an https address on a host that the policy names is clickable."""

import pytest

from bot.policy.links import allowed_host
from bot.policy.loading import PolicyError, parse_policy

POLICY = "routes: {team: {channel: '#team', reviewers: anyone}}\ndefault_route: team\n"


def hosts(written):
    return parse_policy(f"{POLICY}link_hosts: {written}").link_hosts


def test_hosts_are_read_as_people_write_them():
    written = "[GitHub.com, 'https://ci.example.com/', 'grafana:3000', 'github.com:443']"
    assert hosts(written) == ("ci.example.com", "github.com", "grafana:3000")
    assert hosts("github.com") == ("github.com",)
    assert parse_policy(f"{POLICY}link_hosts: a.io").version != parse_policy(POLICY).version


@pytest.mark.parametrize("host", ["*.github.com", "github.com/acme", "http://a.io", "a.io, b.io"])
def test_what_is_not_one_host_is_refused(host):
    with pytest.raises(PolicyError, match=r"write it like github\.com"):
        hosts(f"'{host}'")


@pytest.mark.parametrize(
    "url", ["https://github.com", "HTTPS://GitHub.com:443/a/b@c?d=%20#e", "https://github.com?q"]
)
def test_a_named_host_is_allowed(url):
    assert allowed_host(url, ["github.com"]) == "github.com"


@pytest.mark.parametrize(
    "url",
    [
        "http://github.com/",
        "https://github.com@other.example/",
        "https://other.example@github.com/",
        "https://github.com\\@other.example/",
        "https://other.example\\.github.com/",
        "https://github.com.other.example/",
        "https://notgithub.com/",
        "https://gist.github.com/",
        "https://github.com:8443/",
        "https://g\u0131thub.com/",
        "https://github.com/a|b>",
        "https://github.com/\n",
        " https://github.com/",
        "javascript://github.com/",
    ],
)
def test_a_look_alike_is_not(url):
    assert allowed_host(url, ["github.com"]) is None
