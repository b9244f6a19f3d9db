/* The sentence that a comparison opens with. */
#include "analyzer/report/sections/diff_side.h"
#include "analyzer/report/sections/sections.h"

void note_change(struct largest_changes *largest, const char *name, struct amount before,
                 struct amount after)
{
    double change_s = after.time_s - before.time_s;
    struct named_change *held = change_s > 0 ? &largest->rise : &largest->fall;
    if (fabs(change_s) > fmax(before.uncertainty_s + after.uncertainty_s, fabs(held->change_s)))
        *held = (struct named_change){name, change_s};
}

/* A change of under a tenth of the whole explains nothing. */
static void name_largest(char **text, const char *where, const struct largest_changes *largest,
                         double whole_s)
{
    const struct named_change *change = whole_s > 0 ? &largest->rise : &largest->fall;
    if (change->name && fabs(change->change_s) >= 0.1 * fabs(whole_s))
        append_text(text, " ", "%s, the largest clear %s is %s in %s, summed over ranks.", where,
                    whole_s > 0 ? "rise" : "fall", seconds_text(fabs(change->change_s)).text,
                    short_name(change->name).text);
}

char *what_changed(const struct side sides[2], const struct largest_changes *functions,
                   const struct largest_changes *routines)
{
    const struct result *first = sides[0].result, *second = sides[1].result;
    if (!ran_to_its_end(first) || !ran_to_its_end(second))
        return format_text("%s incomplete, so the times do not tell which is faster.",
                           ran_to_its_end(first)    ? "The run after is"
                           : ran_to_its_end(second) ? "The run before is"
                                                    : "Both runs are");
    struct amount totals[2][TOTALS];
    amounts_of_totals(&sides[0], totals[0]);
    amounts_of_totals(&sides[1], totals[1]);
    struct amount before = totals[0][TOTAL_WALL], after = totals[1][TOTAL_WALL];
    double change_s = after.time_s - before.time_s;
    double off_s = before.uncertainty_s + after.uncertainty_s;
    struct words times =
        words_of("the run time went from %s to %s", seconds_text(before.time_s).text,
                 seconds_text(after.time_s).text);
    if (before.time_s <= 0 || after.time_s <= 0)
        return format_text("There is nothing to compare: %s.", times.text);
    if (fabs(change_s) <= off_s && off_s > LEAST_CHANGE * before.time_s)
        return format_text("No clear change: %s, which is within the uncertainty of %s.",
                           times.text, seconds_text(off_s).text);
    if (fabs(change_s) <= LEAST_CHANGE * before.time_s)
        return format_text("Hardly any change: %s.", times.text);
    char *text = format_text("The run after is %s: %s, %s %s.", change_s > 0 ? "slower" : "faster",
                             times.text, percent_text(fabs(change_s) / before.time_s).text,
                             change_s > 0 ? "more" : "less");
    if (off_s > 0.1 * fabs(change_s))
        append_text(&text, " ", "The change is uncertain by %s.", seconds_text(off_s).text);
    /* Otherwise the sums compare cost, and need not move with the run time. */
    if (first->run.ranks == second->run.ranks) {
        double summed_s = change_s * budget_of(first, &first->measured).ranks;
        name_largest(&text, "Outside MPI", functions, summed_s);
        name_largest(&text, "In MPI", routines, summed_s);
    }
    return text;
}
