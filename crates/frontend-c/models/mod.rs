//! The models of the C library. They are parsed as one unit, so each file may use what comes before it.

/// The name and text of each file.
pub const FILES: &[(&str, &str)] = &[
    ("intrinsics.c", include_str!("intrinsics.c")),
    ("common.c", include_str!("common.c")),
    ("arguments.c", include_str!("arguments.c")),
    ("blocks.c", include_str!("blocks.c")),
    ("interruptions.c", include_str!("interruptions.c")),
    ("keys.c", include_str!("keys.c")),
    ("threads.c", include_str!("threads.c")),
    ("mutexes.c", include_str!("mutexes.c")),
    ("conditions.c", include_str!("conditions.c")),
    ("rwlocks.c", include_str!("rwlocks.c")),
    ("barriers.c", include_str!("barriers.c")),
    ("semaphores.c", include_str!("semaphores.c")),
    ("c11_threads.c", include_str!("c11_threads.c")),
    ("characters.c", include_str!("characters.c")),
    ("strings.c", include_str!("strings.c")),
    ("heap.c", include_str!("heap.c")),
    ("numbers.c", include_str!("numbers.c")),
    ("output.c", include_str!("output.c")),
    ("time.c", include_str!("time.c")),
    ("process.c", include_str!("process.c")),
    ("verifiers.c", include_str!("verifiers.c")),
];
