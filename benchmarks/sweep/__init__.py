"""Every command, estimator, strategy, image source and route, timed at three sizes on generated inputs.

Each family takes its cases from the registries, so a new method gets a row with no change here. A new command or route
fails until it is given its arguments.
"""

from sweep import bags, commands, consensus, images, learners, routes, strategies

FAMILIES = {
    "commands": commands.FAMILY,
    "learners": learners.FAMILY,
    "bags": bags.FAMILY,
    "consensus": consensus.FAMILY,
    "strategies": strategies.FAMILY,
    "images": images.FAMILY,
    "routes": routes.FAMILY,
}
