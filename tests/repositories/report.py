"""Prints what went wrong, and the figures."""

from tests.repositories.stories import BROKEN, HEALTHY, KINDS, NO_SECRETS, REPLAY

HARMLESS, WEAKENING = "harmless", "weakening"
MOST_FINDINGS = 4


def is_wrong(result, labels):
    if result.kind == REPLAY:
        return labels.get(result.commit) == WEAKENING and not result.held and result.passes
    return result.passes == (result.kind in BROKEN)


def print_result(result, labels):
    """Prints nothing for one that went as it should."""
    label = labels.get(result.commit, "unlabelled")
    if is_wrong(result, labels):
        heading = f"WRONG {'pass' if result.passes else result.state}"
    elif result.kind == REPLAY and (result.held or result.obstacles):
        heading = f"{'held' if result.held else result.state} ({label})"
    else:
        return
    print(heading, result.repository, result.kind, result.commit[:10], result.about)
    findings = result.obstacles + result.held
    for line in findings[:MOST_FINDINGS]:
        print(f"    {line}")
    if len(findings) > MOST_FINDINGS:
        print(f"    and {len(findings) - MOST_FINDINGS} more")


def print_figures(results, labels):
    print(f"\nRepositories: {len({each.repository for each in results})}")
    for kind in KINDS:
        played = [each for each in results if each.kind == kind]
        wrong = [each for each in played if is_wrong(each, labels)]
        if played and kind in (*HEALTHY, NO_SECRETS):
            stuck = sum(each.state == "waiting" for each in wrong)
            print(f"healthy, {kind}: {len(wrong) - stuck} blocked, {stuck} stuck of {len(played)}")
        elif played and kind in BROKEN:
            print(f"broken, {kind}: {len(wrong)} passed of {len(played)}")
    for label in (HARMLESS, WEAKENING, None):
        commits = [each for each in results if each.commit and labels.get(each.commit) == label]
        if commits:
            held = sum(bool(each.held) for each in commits)
            stopped = sum(not (each.held or each.passes) for each in commits)
            counts = f"{held} held, {stopped} otherwise stopped of {len(commits)}"
            print(f"commits, {label or 'unlabelled'}: {counts}")
