#!/bin/sh
# The Claude Code plugin's hook: hands each event to the installed guardhook.

# With the hook in settings as well, every event would be judged twice.
registered='"command"[[:space:]]*:[[:space:]]*"([^"\\]|\\.)*guardhook(/launch\.py[^ ]* --agent|[^ ]* hook)'
for settings in "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
    "$CLAUDE_PROJECT_DIR/.claude/settings.json" "$CLAUDE_PROJECT_DIR/.claude/settings.local.json"; do
    if [ -f "$settings" ] && grep -Eq "$registered" "$settings" && grep -q '"PreToolUse"' "$settings"; then
        cat >/dev/null
        exit 0
    fi
done

# A project's settings can set these for every hook.
unset PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONPLATLIBDIR PYTHONPYCACHEPREFIX PYTHONINSPECT PYTHONWARNINGS
for program in "$HOME/.local/bin/guardhook" "$(command -v guardhook)"; do
    if [ -x "$program" ]; then
        exec "$program" hook --agent claude
    fi
done

notice="The guardhook plugin is enabled, but guardhook itself is not installed, so no call can be checked."
notice="$notice Run scripts/install in a clone of guardhook, or run: claude plugin disable guardhook"
case "$(grep -Eo '"hook_event_name": ?"[A-Za-z]+"' | head -n 1)" in
*'"PreToolUse"')
    printf '{"hookSpecificOutput": {"hookEventName": "PreToolUse", '
    printf '"permissionDecision": "ask", "permissionDecisionReason": "%s"}}\n' "$notice"
    ;;
*'"PreSkillShellCommand"')
    echo "$notice" >&2
    exit 2
    ;;
*'"SessionStart"')
    printf '{"systemMessage": "%s"}\n' "$notice"
    ;;
esac
