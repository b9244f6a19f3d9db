/* Plays the library's part: lets a finished journal grow again in pieces, converts it meanwhile,
 * and finishes with the other ranks. Prints the event bytes that were on disk before that.
 *
 *     replay SOURCE-DIR DIR PIECE-BYTES WRITERS [DIR-OF-JOURNALS]
 */
#include "otf2out/common/exchange.h"
#include "otf2out/convert.h"
#include "otf2out/output/folder.h"

#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

static OTF2_ErrorCode own_handler(void *data, const char *file, uint64_t line, const char *function,
                                  OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)data, (void)file, (void)line, (void)function, (void)code, (void)format, (void)arguments;
    abort();
}

static struct converter *grow(FILE *source, const char *path, const char *directory,
                              size_t piece_bytes, unsigned writers)
{
    FILE *journal = fopen(path, "wb");
    char *piece = malloc(piece_bytes);
    struct converter *converter = converter_open(path, directory, writers);
    if (!journal || !piece || !converter)
        abort();
    for (size_t bytes; (bytes = fread(piece, 1, piece_bytes, source)) > 0;) {
        if (fwrite(piece, 1, bytes, journal) != bytes || fflush(journal) != 0)
            abort();
        while (writers && converter_step(converter))
            continue;
    }
    free(piece);
    fclose(journal);
    fclose(source);
    return converter;
}

int main(int argc, char **argv)
{
    int rank = 0;
    struct peers world, *team = NULL;
    if (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_RANK")) {
        MPI_Init(&argc, &argv);
        world = exchange_peers(MPI_COMM_WORLD);
        team = &world;
        rank = world.rank;
    }
    OTF2_Error_RegisterCallback(own_handler, NULL);
    struct failure failure = {0};
    const char *directory = argv[2];
    struct path from = path_of_journal(argv[1], (uint32_t)rank, &failure);
    struct path to = path_of_journal(argc > 5 ? argv[5] : directory, (uint32_t)rank, &failure);
    FILE *source = fopen(from.text, "rb");
    struct converter *converter = source
                                      ? grow(source, to.text, directory, strtoul(argv[3], NULL, 10),
                                             (unsigned)strtoul(argv[4], NULL, 10))
                                      : NULL;
    struct path events = path_join(directory, JOB_DRAFT "/" ARCHIVE_NAME "/0.evt", &failure);
    uint64_t early_bytes = file_bytes(events.text);

    struct conversion_result result;
    bool succeeded = converter_finish(converter, directory, team, false, &result);
    if (OTF2_Error_RegisterCallback(NULL, NULL) != own_handler)
        abort();
    if (rank == 0)
        printf("%d %" PRIu64 " %" PRIu64 " %s%s", succeeded, early_bytes, result.bytes,
               result.error, result.losses);
    if (team)
        MPI_Finalize();
    return 0;
}
