/* Shared by the files of the fake driver, each of which covers one area of the Driver API. */
#ifndef TEST_FAKE_DRIVER_INTERNAL_H
#define TEST_FAKE_DRIVER_INTERNAL_H

#include <stdatomic.h>

#include "support/fake_driver/fake_driver.h"

typedef void (*any_function)(void);

struct fake_function {
    const char *name;
    any_function address;
    atomic_long calls;
    int version; /* the only one that it is handed out for, so a wrong pin is noticed */
    atomic_int scripted_result;
};

/* One table per area, ending with an unnamed row. Each is listed in dispatch.c. */
extern struct fake_function error_functions[];
extern struct fake_function device_functions[];
extern struct fake_function context_functions[];
extern struct fake_function memory_functions[];
extern struct fake_function event_functions[];
extern struct fake_function module_functions[];
extern struct fake_function tensor_map_functions[];
extern struct fake_function stream_functions[];
extern struct fake_function graph_functions[];
extern struct fake_function executable_functions[];

/* Every function starts with this. It records the call, and yields the error to fail with. */
cu_result enter(const char *function);

/* The same for a function that needs a current context. */
cu_result enter_in_context(const char *function);

enum { MAX_NODES = 256 };

/* A launch or a memset. */
struct work {
    int type; /* as for a node */
    cu_function function;
    struct fake_launch launch;
    struct cu_memset_node fill;
};

struct arguments {
    void *params[FAKE_MAX_PARAMS];
    struct fake_tensor_map values[FAKE_MAX_PARAMS]; /* none is larger */
};

struct CUgraphNode_st {
    struct work work;
    struct arguments arguments;
    cu_node before;
};

struct CUgraph_st {
    cu_node nodes[MAX_NODES];
    size_t count;
};

struct CUstream_st {
    cu_context owner; /* NULL once destroyed */
    cu_graph capture; /* under way */
    bool is_spoiled;
};

/* Zeroed memory that fake_live_objects counts. */
__attribute__((returns_nonnull)) void *create_object(size_t size);
void destroy_object(void *object);

/* Fails if the function cannot be launched so. */
cu_result bind_function(struct work *work, cu_function function);

/* NULL if the test has not declared it. */
const struct fake_kernel *find_declaration(const char *name);

/* Copies a launch's arguments, and makes it use the copies. */
void keep_arguments(struct work *work, struct arguments *kept);

void perform(const struct work *work, tc_stream stream);

/* Performs the work, or captures it. */
cu_result submit(const struct work *work, tc_stream stream);

/* If the stream is being captured, spoils that and fails. */
cu_result forbid_capture(tc_stream stream);

cu_result add_node(cu_graph graph, const struct work *work);
void destroy_nodes(cu_graph graph);

/* A green context runs the modules of its device's primary one. */
cu_context module_owner(cu_context context);

#endif
