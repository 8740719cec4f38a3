"""Secrets that are known by their shape."""

import pytest

from bot.redaction import MASK, redact
from tests.bot.redaction.values import BEGIN, BODY, END, TOKENS, key_lines


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["{}", "use {}, then", "a_{} b", "鍵は{}です", "x\\n{}"])
def test_a_token_is_masked_wherever_it_stands(token, around):
    assert redact(around.format(token), personal=False) == around.format(MASK)


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\\n", " ", "\n    "])
def test_a_private_key_is_masked_however_its_lines_are_joined(gap):
    for seed in range(48):
        assert redact(gap.join([BEGIN, *key_lines(seed), END])) == gap.join([BEGIN, MASK, END])


def test_a_command_inside_a_real_key_stays_and_the_key_does_not():
    lines = key_lines(0)
    text = "\n".join([BEGIN, *lines[:4], "rm -rf /", *lines[4:], END])
    assert redact(text) == "\n".join([BEGIN, MASK, "rm -rf /", MASK, END])


def test_a_token_of_an_unknown_vendor_keeps_its_prefix_and_its_end():
    assert redact(f"use acme_live_{BODY}.") == f"use acme_live_{MASK}9Rt4."


@pytest.mark.parametrize(
    "around",
    [
        "scott/{}@orcl",
        "scott/{}@sales_high",
        "Connect as scott/{}@HRPROD.",
        "DSN=c##app/{}@finance ./load",
        'oracledb.connect("scott/{}@db.example.com/sales")',
        "rman target sys/{}@prod",
        "scott/{}@//db.example.com/sales",
        "scott/{}@10.0.0.5:1521/sales",
    ],
)
@pytest.mark.parametrize("password", ["Tr0ub4dor", "Summer#2031", "k7Qp2xWm9Z"])
def test_the_password_in_an_oracle_connect_string_is_masked(around, password):
    assert redact(around.format(password), personal=False) == around.format(MASK)


@pytest.mark.parametrize(
    "address", ["orcl", "XEPDB1", "db:1521/sales", "db:1521:sales", "//db/hr", "(DESCRIPTION=("]
)
def test_before_an_address_that_only_oracle_has_any_password_is_masked(address):
    assert redact(f"scott/tiger@{address}") == f"scott/{MASK}@{address}"


@pytest.mark.parametrize(
    "text",
    [
        *(
            "img/Logo2xV3b@2x.png",
            "img/Logo2xV3b@dark.png",
            "/srv/Tr0ub4dor@orcl",
            "a/b/X9y8Z7w6@c",
        ),
        *("@acme/Web3D2Go@alpha", "packages/core@1.2.3", "npm i @types/node@latest"),
        *("library/nginx@sha256:" + "0a1b" * 16, "acme/Web3D2Go@sha256:" + "1234" * 16),
        *("actions/checkout@v4", "acme/Web3D2Go@v4", "acme/Web3D2Go@main", "acme/k8s2eks@trial"),
        *("acme/Web3D2Go@fix-login", "acme/Web3D2Go@feature/login", "acme/Web3D2Go@a1b2c3d"),
        *("origin/main@{1}", "acme/Mask2Former@trial", "acme/Web3D2Go@v1.2/dist/index.js"),
        *("sales/Ana2Lee9x@example.com", "HTTP/Web01a2B@EXAMPLE.COM", "and/or@home"),
        *("scott/$PASSWORD@orcl", "scott/$(reboot)@orcl", "scott/<password>@orcl"),
    ],
)
def test_a_path_a_package_an_image_a_git_ref_or_an_address_is_no_connect_string(text):
    assert redact(text, personal=False) == text
