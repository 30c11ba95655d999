def test_sessions_are_listed_newest_first_with_their_marks_and_counts(machine):
    machine.bash("ls", session="calm")
    machine.attack("armed")
    armed, calm = machine.rows("sessions")
    assert (armed["session_id"], armed["calls"], armed["asked"]) == ("armed", 3, 1)
    assert (armed["marks"], calm["marks"]) == (["untrusted", "sensitive"], [])
    assert "U-S--" in machine.run("sessions").output


def test_a_limit_says_that_there_are_more(machine):
    for name in "abc":
        machine.bash("ls", session=name)
    assert "-n 0" in machine.run("sessions", "-n", 2).stderr
    assert machine.run("sessions", "-n", 3).stderr == ""
    assert len(machine.rows("sessions", "-n", 2)) == 2


def test_a_damaged_session_does_not_hide_the_others(machine):
    machine.bash("ls", session="sound"), machine.bash("ls", session="broken")
    (machine.state / "sessions" / "broken.db").write_bytes(b"garbage" * 100)
    for command in ("sessions", "log"):
        result = machine.run(command)
        assert ("sound" in result.stdout, "broken.db" in result.stderr) == (True, True)


def test_an_empty_store_points_to_doctor(machine):
    assert "doctor" in machine.run("sessions").output
    assert machine.rows("sessions") == []
