foreach name : ['address_map', 'arena', 'containers', 'format', 'half', 'image', 'lock', 'msgpack',
                'partition', 'settings', 'target', 'tlsf', 'trail']
  test(name,
    executable(name, name + '.c', dependencies: [core_dep, test_dep, cc.find_library('m')]),
    suite: 'unit',
    timeout: 60,
  )
endforeach
