drop_in = shared_library('amdhip64.so', 'abi.c', kwargs: drop_in_arguments)
