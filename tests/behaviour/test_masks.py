"""Masks on real cards and forms: the secret is hidden, and what will run is not."""

PASSWORD = "k7Qw2Zx9Lm4p"


async def test_a_command_sent_as_a_list_shows_all_but_its_password(signoff):
    argv = ["mysql", "-u", "root", f"-p{PASSWORD}", "-e", "UPDATE users SET password = NULL"]
    request = await signoff.ask("run", args={"argv": argv})
    card = await signoff.card(request)
    assert ("-p••••" in card.text, argv[-1] in card.text, "⚠" in card.text) == (True, True, False)
    await signoff.ana.click(card, "Details")
    await signoff.ana.sees_modal("-p••••")
    assert PASSWORD not in repr(signoff.slack.calls)
    assert (await signoff.get(request))["args"] == {"argv": argv}


async def test_a_crlf_file_reads_plainly_and_keeps_its_line_ends_through_an_edit(signoff):
    args = {"content": "token = session.token\r\nretries = 3\r\n", "env": f"PASSWORD={PASSWORD}"}
    request = await signoff.ask("write", args=args)
    card = await signoff.card(request)
    assert "CRLF line ends\ntoken = session.token\nretries = 3\n" in card.text
    await signoff.ana.click(card, "Edit")
    assert "env" not in (await signoff.ana.sees_modal()).inputs
    await signoff.ana.submit({"content": "token = session.token\nretries = 5\n"})
    edited = args | {"content": "token = session.token\r\nretries = 5\r\n"}
    assert (await signoff.decided(request))["args"] == edited
