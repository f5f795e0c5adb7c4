/* What all parts of a replay share. One thread replays all the program's threads, in the order of
 * the file. Whatever cannot be replayed ends the process. */
#ifndef TOOLS_REPLAY_PLAYER_H
#define TOOLS_REPLAY_PLAYER_H

#include "base/pointer_map.h"
#include "tools/replay/exit.h"
#include "tools/replay/survey.h"

/* Where in the program a record comes from. */
struct origin {
    uint64_t call; /* or zero */
    const char *name;
    uint64_t launch; /* the thread's latest, or zero */
    uint64_t kernel;
};

extern struct player {
    struct options options;
    struct reader *reader;
    struct survey survey;
    struct origin origin;      /* of the record that is being replayed */
    struct origin latest_call; /* stands in for that of a record which belongs to no call */
    uint64_t calls, launches, results, differences;
    uint64_t used_bytes; /* of the host budget */
    /* Holds the data of one record at a time, or a piece of memory. */
    _Alignas(uint64_t) uint8_t piece[PIECE_LIMIT];
} player;

/* Names the present call, as "call 12 (hipMemcpy)". It lasts until the next use. */
const char *player_where(void);

_Noreturn void refuse_here(const char *format, ...) PRINTF_LIKE(1);
#define refuse_damaged(...) refuse_here("the recording is damaged: " __VA_ARGS__)

/* Puts the record's data in `player.piece`, and returns its size. */
size_t player_fetch(const struct record *record);

bool budget_has_room(uint64_t size);
void budget_take(uint64_t size);
void budget_return(uint64_t size);

/* Zeroed memory that counts against the budget. */
void *player_allocate(size_t size);
void player_free(void *memory);

/* Maps by the recording's own numbers. A null object removes the number. */
void *table_get(const struct pointer_map *table, uint64_t number);
void table_set(struct pointer_map *table, uint64_t number, void *object);
void table_of_areas_add(struct areas *areas, struct area *area);

/* Adds a copy of the area, which is from player_allocate. */
void table_of_areas_add_copy(struct areas *areas, struct area area);

#endif
