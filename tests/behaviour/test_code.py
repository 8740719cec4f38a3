"""Code reads as code: diffs, boxes, fair cuts, and the whole of it in the thread."""

import pytest

TOKEN = "xoxb-" + "1234567890-" * 2 + "abcdefghijklmnopqrstuvwx"
PLAN = "".join(f'  ~ resource "aws_instance" "web{n}" {{}}\n' for n in range(200))
PLAN += "Plan: 0 to add, 200 to change, 1 to destroy.\n"


def lines(word, number):
    return "\n".join(f"    {word}_{n} = compute({n}, retries=3)" for n in range(number))


async def snippets(signoff, card):
    await signoff.delivered()
    return [file for reply in card.replies for file in reply.files]


async def test_an_edit_of_25_lines_is_one_diff_and_one_click(signoff):
    args = {"old_string": lines("old", 25), "new_string": lines("new", 25), "replace_all": True}
    request = await signoff.ask("Edit", args={"file_path": "a.py", **args})
    card = await signoff.card(request)
    for words in ("-    old_24 =", "+    new_24 =", "replace_all: true", "1 file, 25 lines added"):
        assert words in card.text
    assert (card.languages, await snippets(signoff, card)) == (["diff"], [])
    await signoff.ana.click(card, "Approve")
    assert (await signoff.decided(request))["status"] == "approved"


async def test_a_list_says_what_an_edit_touches(signoff):
    args = {"old_string": lines("old", 9), "new_string": "pass", "file_path": "a.py"}
    await signoff.card(await signoff.ask("Edit", args=args))
    listed = await signoff.ana.command("/signoff", "pending")
    assert "Edit · file_path: a.py, 1 file, 1 line added, 9 removed" in listed.text


async def test_details_has_the_lines_that_a_diff_leaves_out(signoff):
    args = {"before": lines("same", 300), "after": lines("same", 301)}
    card = await signoff.card(await signoff.ask(args=args))
    assert "297 unchanged lines left out" in card.text
    assert "same_5 " not in card.text
    await signoff.ana.click(card, "Details")
    await signoff.ana.sees_modal("same_5 ")


async def test_each_argument_gets_a_share_and_is_read_whole_before_approving(signoff):
    args = {"first": lines("a", 300), "second": lines("b", 300), "note": "n" * 3000 + "end", "x": 1}
    request = await signoff.ask(args=args)
    card = await signoff.card(request)
    for words in ("a_0 ", "a_299 ", "b_0 ", "b_299 ", "note: nnn", "nnnend", "x: 1"):
        assert words in card.text
    (snippet,) = await snippets(signoff, card)
    assert "b_150 " in snippet.text
    await signoff.ana.click(card, "Approve")
    await signoff.ana.sees_modal("b_150 ")
    assert await signoff.status(request) == "pending"


async def test_a_plan_keeps_its_result_and_is_whole_and_masked_in_the_thread(signoff):
    plan = PLAN.replace("web100", f"{TOKEN} pat.doe@example.org")
    card = await signoff.card(await signoff.ask(evidence=plan))
    assert "1 to destroy" in card.text
    assert "web99" not in card.text
    (snippet,) = await snippets(signoff, card)
    assert snippet.text.count("aws_instance") == 200
    assert TOKEN not in snippet.text
    assert "pat.doe" not in snippet.text


async def test_an_edit_puts_the_new_arguments_in_the_thread(signoff):
    card = await signoff.card(await signoff.ask(args={"script": lines("a", 50)}, evidence=PLAN))
    await signoff.delivered()
    await signoff.fill(signoff.ana, card, "Edit", {"script": lines("b", 50)})
    await signoff.sees(card, "Edited")
    _, _, edited = await snippets(signoff, card)
    assert ("after edit 1" in edited.title, edited.text) == (True, lines("b", 50))


async def test_a_cut_card_works_without_the_scope(signoff):
    signoff.slack.scopes.remove("files:write")
    card = await signoff.card(await signoff.ask(evidence=PLAN))
    assert await snippets(signoff, card) == []
    await signoff.ana.click(card, "Details")
    await signoff.ana.sees_modal("web99")


@pytest.mark.parametrize(
    ("fields", "languages"),
    [
        ({"args": {"query": "DELETE FROM orders"}}, ["sql"]),
        ({"args": {"file_path": "a.py", "content": "import os\nos.sync()\n"}}, ["python"]),
        ({"args": {"command": "cd /srv\nmake"}}, ["shell"]),
        ({"evidence": ["It matched.", {"rows": 4}, "SELECT 1"]}, ["sql", "json"]),
        ({"evidence": "Update the address.\nSelect one from the list."}, []),
    ],
)
async def test_code_has_its_language(signoff, fields, languages):
    assert (await signoff.card(await signoff.ask(**fields))).languages == languages


async def test_a_patch_says_what_it_touches(signoff):
    patch = "".join(f"--- a/{n}\n+++ b/{n}\n@@ -1 +1,2 @@\n--- x\n+y\n+z\n" for n in "ab")
    card = await signoff.card(await signoff.ask(args={"patch": patch}))
    assert "2 files, 4 lines added, 2 removed" in card.text


async def test_many_small_edits_fit_every_view(signoff):
    edits = [{"oldText": f"a{n}", "newText": f"b{n}"} for n in range(400)]
    card = await signoff.card(await signoff.ask(args={"path": "a.txt", "edits": edits}))
    assert "400 changes · 1 file, 400 lines added" in card.text
    for button in ("Details", "Approve", "Reject"):
        await signoff.ana.click(card, button)
        await signoff.ana.sees_modal()
    await signoff.delivered()
    assert [call for call in signoff.slack.calls if call.error] == []


def boxes(card):
    parts = [part for block in card.blocks for part in block.get("elements", ())]
    return [
        "".join(piece["text"] for piece in part["elements"])
        for part in parts
        if part.get("language") == "diff"
    ]


async def test_a_changed_line_that_could_wrap_shares_its_box_with_no_other_kind(signoff):
    long = "total = base_rate(order.weight) + surcharge(address) - discount"
    args = {"before": f"a\n{long}\nb\nc\nd", "after": f"a\n{long}(coupon)\nb\nC\nd"}
    card = await signoff.card(await signoff.ask(args=args))
    await signoff.ana.click(card, "Details")
    assert boxes(await signoff.ana.sees_modal()) == boxes(card)
    assert boxes(card) == [
        "@@ -1,5 +1,5 @@\n a",
        f"-{long}",
        f"+{long}(coupon)",
        " b\n-c\n+C\n d",
    ]


def claude_edit(text):
    return {"old_string": "pass", "new_string": text}


def filesystem_edit(text):
    return {"edits": [{"oldText": "pass", "newText": text}]}


@pytest.mark.parametrize("edit", [claude_edit, filesystem_edit])
async def test_a_revision_of_code_shows_the_lines_that_changed(signoff, edit):
    text = f'{lines("a", 9)}\nsend("jane@example.org", "{TOKEN}", tries=1)\n{lines("b", 9)}'
    first = await signoff.ask(args=edit(text))
    await signoff.fill(signoff.ana, await signoff.card(first), "Reject", {"Reason": "Try twice"})
    await signoff.decided(first)
    second = await signoff.ask(args=edit(text.replace('("jane', '("joan')), revises=first["id"])
    third = await signoff.ask(args=edit(text.replace("tries=1", "tries=2")), revises=first["id"])
    _, removed, added, *_ = boxes(await signoff.card(third))
    assert (removed[0], removed[-8:], added[0], added[-8:]) == ("-", "tries=1)", "+", "tries=2)")
    for card in (await signoff.card(second), await signoff.card(third)):
        assert not any(hidden in card.text for hidden in ("jane@", "joan@", TOKEN))


async def test_an_edit_of_code_shows_the_lines_that_changed(signoff):
    schema = {"type": "object", "properties": {"script": {"type": "string"}}}
    request = await signoff.ask(args={"script": "cd app\nrm -r .\nmake"}, schema=schema)
    card = await signoff.card(request)
    await signoff.fill(signoff.ana, card, "Edit", {"script": "cd app\nrm -r out\nmake"})
    await signoff.sees(card, "Approved with edits")
    assert boxes(card) == ["script:\n@@ -2 +2 @@\n-rm -r .\n+rm -r out"]


@pytest.mark.parametrize("secret", ["hunter2-correct", "hunter2-correct\nhorse"])
async def test_an_earlier_value_keeps_the_mask_that_the_name_beside_it_gave(signoff, secret):
    first = await signoff.ask(args={"name": "DB_PASSWORD", "value": secret})
    await signoff.fill(signoff.ana, await signoff.card(first), "Reject", {"Reason": "Too weak"})
    await signoff.decided(first)
    args = {"name": "DB_PASSWORD", "value": secret.replace("2", "3")}
    card = await signoff.card(await signoff.ask(args=args, revises=first["id"]))
    await signoff.ana.click(card, "Details")
    details = await signoff.ana.sees_modal("In the earlier request")
    assert "Changed: value" in card.text
    assert "hunter" not in card.text + details.text


@pytest.mark.parametrize("end", ["", "\nApply complete."])
async def test_evidence_loses_a_terminals_colours(signoff, end):
    output = f"\x1b[33m~\x1b[0m \x1b[1mDB_PASSWORD\x1b[0m=hunter2-correct{end}"
    card = await signoff.card(await signoff.ask(evidence=[output]))
    assert "~ DB_PASSWORD=••••" in card.text
