# The script that an agent runs, under `python -I -S`. A script is compiled anew on each run, so the work is in
# client.py, whose bytecode is cached. It is imported by its bare name to leave the package itself unloaded.
import sys

package = __file__[: -len("/launch.py")]
sys.path.insert(0, package)
import client  # type: ignore[import-not-found]  # noqa: E402

del sys.path[0]


def alone(*handover):  # type: ignore[no-untyped-def]
    import gc

    gc.disable()  # before the first import, which would otherwise start collections
    import site

    sys.path.append(package[: -len("/guardhook")])
    site.main()
    from guardhook.standalone import decide

    return decide(*handover)


client.run(sys.argv[1:], alone)
