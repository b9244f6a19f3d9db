/* The converter's building blocks, at their edges. */
#include "otf2out/format/journal.h"
#include "otf2out/journal/catalog.h"
#include "otf2out/journal/reader.h"
#include "otf2out/journal/writer.h"
#include "otf2out/source/names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static void numbers_survive_at_every_length(void **state)
{
    (void)state;
    for (int bits = 0; bits <= 64; bits++) {
        uint64_t number = bits ? UINT64_MAX >> (64 - bits) : 0;
        uint8_t bytes[JOURNAL_MAX_NUMBER_BYTES];
        const uint8_t *end = journal_put_number(bytes, number);
        struct cursor whole = {bytes, end, false}, cut = {bytes, end - 1, false};
        assert_int_equal(cursor_number(&whole), number);
        assert_false(whole.broken || cursor_left(&whole));
        assert_int_equal(cursor_number(&cut), 0);
        assert_true(cut.broken);
    }
}

static void durations_read_as_numbers_do_wherever_they_are_cut(void **state)
{
    (void)state;
    for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
        const uint8_t bytes[] = {(uint8_t)pair, (uint8_t)(pair >> 8), 1};
        for (size_t length = 0; length <= sizeof bytes; length++) {
            struct cursor quick = {bytes, bytes + length, false}, plain = quick;
            assert_int_equal(cursor_duration(&quick), cursor_number(&plain));
            assert_true(quick.at == plain.at && quick.broken == plain.broken);
        }
    }
}

static void dictionary_numbers_keys_in_order(void **state)
{
    (void)state;
    struct dictionary numbers = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 50000; i++) {
            char key[16];
            int bytes = snprintf(key, sizeof key, "%u", i);
            assert_int_equal(dictionary_intern(&numbers, key, (size_t)bytes), i);
            assert_string_equal(dictionary_key(&numbers, i), key);
        }
    }
    dictionary_free(&numbers);
}

static uint32_t add_time(struct catalog *catalog, const char *routine, uint64_t ns)
{
    struct entry time = {ENTRY_RANK_TIME, {catalog_add_text(catalog, routine)}, {0}};
    catalog_add_amount(catalog, time, ns);
    return catalog_add(catalog, time);
}

static void merging_follows_references_and_adds_amounts(void **state)
{
    (void)state;
    struct failure failure = {0};
    struct catalog parent, child;
    catalog_init(&parent, &failure);
    catalog_init(&child, &failure);
    uint32_t parent_send = add_time(&parent, "MPI_Send", 5);
    uint32_t child_recv = add_time(&child, "MPI_Recv", 20);
    uint32_t child_send = add_time(&child, "MPI_Send", 7);

    byte_vector packed = {0};
    id_vector moved = {0};
    catalog_pack(&child, &packed);
    catalog_merge(&parent, packed.at, packed.count, &moved);
    assert_false(failed(&failure));
    assert_int_equal(moved.at[child_send], parent_send);
    assert_int_equal(parent.states.at[parent_send].amount, 12);
    uint32_t parent_recv = moved.at[child_recv];
    assert_int_equal(catalog_ordinal(&parent, parent_recv), 1);
    assert_string_equal(catalog_data(&parent, catalog_entry(&parent, parent_recv).refs[0]),
                        "MPI_Recv");
    VECTOR_FREE(&packed);
    VECTOR_FREE(&moved);
    catalog_free(&parent);
    catalog_free(&child);
}

/* The search reads 4096 bytes at a time, and the magic number may straddle two such reads. */
static void reader_finds_a_chunk_after_damage_of_any_length(void **state)
{
    (void)state;
    static const uint8_t payload[4200];
    for (size_t bytes = 4055; bytes < 4075; bytes++) {
        char path[] = "unit-XXXXXX";
        close(mkstemp(path));
        unlink(path);
        struct journal_writer *writer = journal_writer_create(path, false);
        assert_non_null(writer);
        for (uint32_t block = 0; block < 2; block++)
            assert_int_equal(journal_writer_append(writer, (struct chunk_header){.block = block},
                                                   payload, bytes),
                             0);
        FILE *file = fopen(path, "r+b");
        assert_true(file && fputc('?', file) == '?' && fclose(file) == 0);

        struct failure failure = {0};
        struct journal_reader reader;
        struct chunk chunk;
        journal_reader_open(&reader, path, &failure);
        unlink(path);
        assert_int_equal(journal_reader_probe(&reader), JOURNAL_LOCKED);
        journal_writer_close(writer);
        assert_int_equal(journal_reader_probe(&reader), JOURNAL_UNLOCKED);
        assert_false(journal_reader_next(&reader, &chunk));
        journal_reader_freeze(&reader);
        assert_true(journal_reader_next(&reader, &chunk));
        assert_int_equal(chunk.header.block, 1);
        assert_int_equal(reader.damaged_bytes, sizeof chunk.header + bytes);
        journal_reader_close(&reader);
    }
}

static void symbols_become_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"solve.constprop.0.isra.0", "solve"}, {"main._omp_fn.3", "main"},
        {"__ocean_MOD_step", "step"},          {"_Z5solvei.cold", "solve(int)"},
        {"_Znot_mangled", "_Znot_mangled"},    {"qsort@@GLIBC_2.2.5", "qsort"},
        {".omp_outlined.", ".omp_outlined"},   {"", ""},
    };
    struct demangler demangler = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = name_of_symbol(&demangler, cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
    demangler_close(&demangler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_survive_at_every_length),
        cmocka_unit_test(durations_read_as_numbers_do_wherever_they_are_cut),
        cmocka_unit_test(dictionary_numbers_keys_in_order),
        cmocka_unit_test(merging_follows_references_and_adds_amounts),
        cmocka_unit_test(reader_finds_a_chunk_after_damage_of_any_length),
        cmocka_unit_test(symbols_become_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
