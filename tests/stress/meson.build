crowd_dep = declare_dependency(
  link_with: static_library('crowd', 'actor.c', 'commons.c', 'crowd.c', dependencies: newest_dep),
  dependencies: graph_dep,
)
