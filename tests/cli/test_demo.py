def test_the_demo_allows_the_work_holds_the_leaks_and_stores_nothing(machine):
    output = machine.run("demo").output
    timeline = [line.split() for line in output.split("guardhook explain")[0].splitlines()]
    verdicts = [words[1] for words in timeline if words[1:2] in (["allow"], ["ask"], ["deny"])]
    assert verdicts == ["allow"] * 4 + ["deny", "ask"]
    assert "How to proceed" in output
    assert not machine.state.exists()
