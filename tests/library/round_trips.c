/* The bound on a clock's offset, on simulated networks and clocks. */
#include "pmpi/run/round_trips.h"

#include "otf2out/common/macros.h"
#include "otf2out/common/map.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define OTHER_START (UINT64_C(1) << 60)

static void a_quick_question_and_a_quick_answer_combine(void **state)
{
    (void)state;
    struct round_trips trips = {0};
    struct common_moment moment = {0};
    for (uint64_t i = 1; i <= 4; i++) {
        uint64_t read = 10000 * i, question = i % 2 ? 10 : 2000, answer = i % 2 ? 2000 : 10;
        moment = round_trips_add(
            &trips, (struct round_trip){read - question, OTHER_START + 3 * read, read + answer});
    }
    assert_float_equal(moment.error_ticks, 10, 1e-3);
    assert_in_range(moment.other_ticks - OTHER_START, 3 * moment.own_ticks,
                    3 * moment.own_ticks + 3);
}

/* A way takes a microsecond or, on a busy host, some time slices. */
static uint64_t delay_of(uint32_t seed, uint32_t way)
{
    uint32_t chance = hash_number(seed, way);
    return 1000 + chance % 500 +
           (chance / 500 % 8 < seed % 9 ? 4000000 * (1 + chance / 4000 % 3) : 0);
}

static void the_bound_holds_at_any_rate(void **state)
{
    (void)state;
    const double rates[] = {1, 1.0001, 1.2, 1 / 1.2, 2.6};
    for (uint32_t seed = 0; seed < 450; seed++) {
        double rate = rates[seed % COUNT_OF(rates)];
        struct round_trips trips = {0};
        uint64_t now = 1000, quickest = UINT64_MAX;
        for (uint32_t i = 0; i < MOST_TRIPS; i++) {
            uint64_t asked = now, read = asked + delay_of(seed, 2 * i);
            now = read + delay_of(seed, 2 * i + 1);
            quickest = now - asked < quickest ? now - asked : quickest;
            struct common_moment moment = round_trips_add(
                &trips,
                (struct round_trip){asked, OTHER_START + (uint64_t)(rate * (double)read), now});
            double off =
                (double)moment.own_ticks - (double)(moment.other_ticks - OTHER_START) / rate;
            assert_true(off <= moment.error_ticks + 3 && -off <= moment.error_ticks + 3);
            assert_true(2 * moment.error_ticks <= (double)quickest);
        }
    }
}

static void only_trips_after_a_jump_count(void **state)
{
    (void)state;
    for (int64_t jump = -5000000; jump <= 5000000; jump += 10000000) {
        struct round_trips trips = {0};
        struct common_moment moment = {0};
        for (uint64_t i = 1; i <= 12; i++) {
            uint64_t read = 10000 * i, way = i <= 6 ? 100 : 200;
            uint64_t other = OTHER_START + read + (uint64_t)(i <= 6 ? 0 : jump);
            moment = round_trips_add(&trips, (struct round_trip){read - way, other, read + way});
        }
        assert_int_equal(moment.other_ticks - moment.own_ticks, OTHER_START + (uint64_t)jump);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quick_question_and_a_quick_answer_combine),
        cmocka_unit_test(the_bound_holds_at_any_rate),
        cmocka_unit_test(only_trips_after_a_jump_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
