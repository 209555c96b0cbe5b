add_executable(weir_bench_agent agents/weir.cpp agents/weir_calls.cpp)
target_link_libraries(weir_bench_agent PRIVATE weir::weir)

find_package(CURL REQUIRED)
add_executable(weir_bench_bare agents/bare.cpp)
target_link_libraries(weir_bench_bare PRIVATE CURL::libcurl Threads::Threads)
