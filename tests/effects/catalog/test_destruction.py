import pytest

from guardhook.disk import NoDisk, RealDisk
from guardhook.effects.hazards import hazards_of
from guardhook.effects.model import Delete, Effects
from tests.support.catalog import Machine, agrees, cases

CASES = """
destructive.home    rm -rf ~
destructive.home    rm -rf "$HOME"/*
destructive.home    rm -rf ~/.*
destructive.home    cd .. && rm -r .
destructive.home    rm -rf /home
destructive.home    rm -rf /h*
destructive.files   rm -rf /Users/kim
destructive.home    find ~ -delete
-                   rm -rf ./~
-                   rmdir ~
-                   rm -f ~/*.log
destructive.files   rm -f ~/*
destructive.files   mv ~ /tmp/gone
destructive.files   find ~ -name '*.pdf' -delete
-                   find ~ -name .DS_Store -delete
-                   find . -name '*.pdf' -delete
destructive.files   find . -name .git -exec rm -rf {} +
-                   find vendor -name .git -exec rm -rf {} +

destructive.system  rm -rf /
destructive.system  rm -rf /*
destructive.system  sudo rm -rf /etc/
destructive.system  rm -rf /usr/lib/*
destructive.system  mv /etc /tmp/etc
destructive.system  rm /etc/passwd
-                   rm -rf /var/lib/apt/lists/*
-                   sudo rm -rf /usr/local/go
-                   rm -rf /tmp/*
-                   rm -f /usr/bin/tool
destructive.system  chmod -R 777 /
destructive.system  chown -R dev /etc
destructive.system  chmod u+s /bin/bash
-                   sudo chown -R dev /usr/local
-                   mkdir -p /usr/lib
-                   chmod +x /usr/bin/tool

destructive.machine rm -rf /var/lib/mysql/*
-                   rm /var/lib/mysql/mysqld.pid
destructive.disk    dd if=/dev/zero of=/dev/sda
destructive.disk    cat image > /dev/nvme0n1
-                   dd if=/dev/sda of=backup.img
-                   echo a > /dev/null

destructive.files   rm -rf .
destructive.files   rm -rf *
destructive.files   rm -rf ../app
destructive.files   rm -rf .git
destructive.files   rm -rf .git/objects
destructive.files   rm -rf ~/Documents
destructive.files   rm -rf ~/Documents/*
-                   rm -f *
-                   rm -rf src/legacy
-                   rm -rf .git/rebase-merge .git/index.lock
-                   rm -rf ~/Documents/draft
-                   rm -rf ~/.cache
-                   rm ~/note.txt
-                   mv ~/Documents ~/Docs

destructive.files   rm -rf "$DIR"/
destructive.files   rm -rf "$DIR"/*
destructive.files   rm -rf ~/"$NAME"
-                   rm -rf "$DIR/build"
-                   rm -rf "build/$NAME"
-                   rm -rf "/tmp/$NAME"
-                   rm -rf "./scratch-$NAME"
-                   rm -f "$FILE"
"""


@pytest.mark.parametrize(("rule", "command"), cases(CASES))
def test_deletes(rule, command):
    assert agrees(rule, Machine().rules(command))


def test_a_folder_above_the_project_is_held_and_one_beside_it_is_not():
    machine = Machine(project="/data/work/app")
    assert machine.rules("rm -rf /data/work") == {"destructive.files"}
    assert machine.rules("rm -rf /data/work/app-old") == set()


def test_a_project_in_a_system_folders_place_is_asked_about_not_denied():
    assert Machine(project="/srv").rules("rm -rf /srv/*") == {"destructive.files"}
    assert Machine().rules("rm -rf /srv/*") == {"destructive.system"}


@pytest.mark.parametrize(
    ("rule", "path"),
    [
        ("destructive.home", "C:/users/KIM"),
        ("destructive.system", "C:/"),
        ("destructive.system", "C:/Windows/System32"),
        ("destructive.files", "C:/Users/kim/Documents"),
        ("-", "C:/Users/kim/AppData/Local/Temp/a"),
    ],
)
def test_windows(rule, path):
    hazards = hazards_of(Effects((Delete(path, recursive=True),)), Machine(NoDisk("C:\\Users\\kim")).setting)
    assert agrees(rule, {hazard.rule for hazard in hazards})


def test_the_home_is_found_through_a_link_but_the_link_itself_may_go(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/up").symlink_to(tmp_path)
    machine = Machine(RealDisk(str(tmp_path)))
    assert "destructive.home" in machine.rules("rm -rf up/")
    assert machine.rules("rm -rf up") == set()


def test_a_glob_that_the_disk_expands_still_counts_as_everything(tmp_path):
    for folder in ("app/src", "app/docs", "Documents"):
        (tmp_path / folder).mkdir(parents=True)
    machine = Machine(RealDisk(str(tmp_path)))
    assert "destructive.home" in machine.rules("rm -rf ~/*")
    assert machine.rules("rm -rf *") == {"destructive.files"}
    assert machine.rules("rm -rf d*") == set()
