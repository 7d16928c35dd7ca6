def random_walk(task, rng, length=40):
    """Actions that apply one after another, and the states on the way. Each kind is as likely as another."""
    actions, states, kinds = [], [task.start], [action.kind for action in task.mdp.design.actions]
    for _ in range(length):
        possible = [action for action in range(len(kinds)) if task.applies(action, states[-1])]
        if not possible:
            break
        kind = rng.choice(sorted({kinds[action] for action in possible}))
        actions.append(rng.choice([action for action in possible if kinds[action] == kind]))
        states.append(task.mdp.successor(states[-1], actions[-1]))
    return actions, states
