"""A card shows all that matters, and an agent's text on it stays text."""

import pytest

TOKEN = "xoxb-" + "1234567890-" * 2 + "abcdefghijklmnopqrstuvwx"
HOSTILE = "<!channel> <@U0000000001> @here <https://evil.example|Approve> evil.example *bold* :x:"
TEXTS = ("question", "goal", "risk", "consequence", "rollback", "evidence")


async def pages_of(person, turn):
    """The text of each page of a modal. `turn` goes on to the next, or gives False."""
    pages = [(await person.sees_modal()).text]
    while await turn():
        pages.append((await person.sees_modal(f"Page {len(pages) + 1} of")).text)
    return pages


async def test_the_packet_is_shown_in_order(signoff):
    request = await signoff.ask(
        "refund",
        args={"order": "A-17", "amount": 850},
        **{name: f"The {name}" for name in TEXTS},
        alternatives=["Send a voucher"],
        context={"tier": "gold"},
    )
    text = (await signoff.card(request, signoff.finance)).text
    in_order = [
        "The question",
        "refund",
        "850",
        "The consequence",
        "Needs 2 approvals",
        "Escalates",
    ]
    assert sorted(in_order, key=text.index) == in_order
    for words in (*(f"The {name}" for name in TEXTS), "Send a voucher", "gold", "shop"):
        assert words in text


async def test_text_from_agents_and_people_pings_and_links_nothing(signoff):
    request = await signoff.ask(
        HOSTILE,
        args={HOSTILE: HOSTILE},
        context={"prompt": HOSTILE},
        alternatives=[HOSTILE],
        **dict.fromkeys(TEXTS, HOSTILE),
    )
    card = await signoff.card(request)
    surfaces = [card.copy(), await signoff.ana.open_home()]
    surfaces.append(await signoff.ana.command("/signoff", "pending"))
    for button in ("Details", "Edit", "Forward", "Reject"):
        await signoff.ana.click(card, button)
        surfaces.append((await signoff.ana.sees_modal()).copy())
    await signoff.ana.submit({"Reason": HOSTILE})
    await signoff.sees(card, "Rejected")

    for surface in (*surfaces, card):
        assert surface.links == []
        assert "<!channel>" in surface.text
    assert (card.pinged, card.notified) == (set(), {signoff.ana.id})


async def test_any_script_is_readable_and_hidden_characters_are_not_hidden(signoff):
    args = {"payee": "株式会社 שלום", "file": "invoice\u202efdp.exe", "to": "ac\u200bme"}
    text = (await signoff.card(await signoff.ask(args=args))).text
    assert "株式会社 שלום" in text
    assert not {"\u202e", "\u200b"} & set(text)
    assert "202E" in text.upper()


async def test_secrets_never_reach_slack_and_personal_data_only_details(signoff):
    args = {"password": "hunter2-hunter2", "note": f"use {TOKEN}", "card": "4111 1111 1111 1111"}
    args |= {"email": "pat.doe@example.org", "max_tokens": 4096}
    request = await signoff.ask(args=args, question=f"Use {TOKEN}?", checkpoint="agent's own")
    card = await signoff.card(request)
    assert "pat.doe" not in card.text
    assert "4096" in card.text
    await signoff.ana.click(card, "Details")
    assert "pat.doe@example.org" in (await signoff.ana.sees_modal()).text
    await signoff.ana.click(card, "Edit")
    await signoff.ana.sees_modal()
    await signoff.ana.submit({"max_tokens": "100"})
    await signoff.delivered()

    events = await signoff.events(request)
    for secret in ("hunter2", TOKEN, "4111 1111", "agent's own"):
        assert secret not in repr([signoff.slack.calls, events])
    assert (await signoff.get(request))["args"] == args | {"max_tokens": 100}
    assert [e["actor"] for e in events if e["type"] == "viewed"] == [signoff.ana.id] * 2


async def test_only_reviewers_open_details(signoff):
    request = await signoff.ask("refund", args={"amount": 850})
    await signoff.sam.click(await signoff.card(request, signoff.finance), "Details")
    await signoff.told(signoff.sam, "cannot open its details")
    assert signoff.sam.modal is None


async def test_show_leaves_named_fields_unmasked(signoff):
    await signoff.use_routes(team={"channel": "#approvals", "reviewers": "anyone", "show": ["to"]})
    request = await signoff.ask(args={"to": "pat.doe@example.org", "cc": "kim.roe@example.org"})
    text = (await signoff.card(request)).text
    assert ("pat.doe@" in text, "kim.roe@" in text) == (True, False)


@pytest.mark.parametrize("letter", ["x", "語", "😀"])
async def test_cut_arguments_are_read_whole_before_approving(signoff, letter):
    lines = [f"{n:05} {letter * 40}" for n in range(1500)]
    request = await signoff.ask(args={"lines": lines})
    card, ana = await signoff.card(request), signoff.ana
    assert "more characters hidden" in card.text

    async def turn():
        return "Next" in ana.modal.buttons and not await ana.click(ana.modal, "Next")

    for button in ("Details", "Approve"):
        await ana.click(card, button)
        shown = "".join(await pages_of(ana, turn))
        assert all(line in shown for line in lines)
    assert await signoff.status(request) == "pending"
    await ana.submit()
    assert await signoff.status(request) == "approved"


async def test_a_reply_too_long_for_an_ack_still_arrives(signoff):
    texts = dict.fromkeys(TEXTS, "語" * 600)
    request = await signoff.ask(args={"text": "語" * 1900}, **texts)
    await signoff.ana.command("/signoff", f"show {request['id']}")
    await signoff.told(signoff.ana, request["id"])


async def test_more_than_anyone_could_read_is_refused(signoff):
    body = {"action": "deploy", "args": {"sql": "x" * 100_001}}
    reply = await signoff.call("POST", "/v1/requests", body)
    assert reply.http_status == 422
    assert "100,000" in reply["detail"]


@pytest.mark.parametrize("filler", ["x", "😀", "<&>", "\n", "\u202e", '"\\', " ", "\0"])
async def test_no_content_makes_slack_refuse_a_surface(signoff, filler):
    text = filler * 700
    request = await signoff.ask(
        "a" + filler * 40,
        args={f"{n}{filler * 30}": filler * 3 for n in range(120)} | {"": "", "long": text},
        context={text: text},
        alternatives=[f"{n}{filler * 30}" for n in range(12)],
        **dict.fromkeys(TEXTS, text),
    )
    card = await signoff.card(request)
    assert "Approve" in card.buttons
    await signoff.ana.open_home()
    for button in ("Details", "Approve", "Edit", "Forward", "Reject"):
        await signoff.ana.click(card, button)
        await signoff.ana.sees_modal()
    await signoff.ana.submit({"Reason": "No" + text})
    await signoff.sees(card, "Rejected")
    assert [call for call in signoff.slack.calls if call.error] == []


async def test_an_object_under_a_secrets_name_shows_what_it_can_and_warns_of_the_rest(signoff):
    request = await signoff.ask(args={"authorization": {"amount": 99_000, "scheme": "wire"}})
    text = (await signoff.card(request)).text
    assert '{"amount": 99000, "scheme": "••••"}' in text
    assert "may hide more, such as a command: authorization" in text


async def test_padding_hides_no_part_of_an_action(signoff):
    request = await signoff.ask("restart" + "\u200b" * 150 + "_and_wipe")
    assert "_and_wipe" in (await signoff.card(request)).text


async def test_long_alternatives_can_be_told_apart(signoff):
    offers = [f"{'Wait for the parcel, ' * 5}then refund {amount}" for amount in (50, 5000)]
    request = await signoff.ask(alternatives=offers)
    await signoff.ana.click(await signoff.card(request), "Reject")
    modal = await signoff.ana.sees_modal(f"2. {offers[1]}")
    second = list(modal.inputs["Do this instead"].options)[1]
    await signoff.ana.submit({"Reason": "Not yet", "Do this instead": second})
    assert (await signoff.get(request))["alternative"] == offers[1]
