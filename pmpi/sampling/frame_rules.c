#include "pmpi/sampling/frame_rules.h"

#include "pmpi/base/shared.h"
#include "pmpi/sampling/code_map.h"

/* DWARF's numbers: of registers, of pointer encodings, of expressions and of instructions. */
#if defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_RETURN = 30, HAS_LINK_REGISTER = 1 };
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, HAS_LINK_REGISTER = 0 };
#endif
enum { POINTER_RELATIVE = 0x10, POINTER_INDEX_ENTRY = 0x3b };
enum {
    OP_DEREF = 0x06,
    OP_FP_PLUS = 0x70 + REGISTER_FP,
    OP_SP_PLUS = 0x70 + REGISTER_SP,
    OP_IP_PLUS = 0x70 + REGISTER_RETURN
};
enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER = 0x0a,
    CFA_RECALL = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
    CFA_DEFINE_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_SIGNED = 0x11,
    CFA_DEFINE_SIGNED = 0x12,
    CFA_DEFINE_OFFSET_SIGNED = 0x13,
    CFA_TOGGLE_SIGNATURE = 0x2d,
    CFA_ARGUMENTS_SIZE = 0x2e,
    /* These three have their operand in the lower six bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0
};

enum { MAX_ENTRY_BYTES = 1 << 18, MAX_REMEMBERED = 4, CACHED_RULES = 8192 };

struct cursor {
    struct memory_reader *reader;
    uintptr_t at;
    bool failed;
};

static uint64_t take(struct cursor *cursor, size_t bytes)
{
    uint64_t number = 0;
    cursor->failed = cursor->failed || !memory_number(cursor->reader, cursor->at, bytes, &number);
    cursor->at += bytes;
    return number;
}

static uint64_t take_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t byte = take(cursor, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? number | UINT64_MAX << (shift + 7) : number;
    }
    cursor->failed = true;
    return 0;
}

static uint64_t take_unsigned(struct cursor *cursor)
{
    return take_leb(cursor, false);
}

/* In two's complement: sums of damaged numbers then wrap, and are not undefined. */
static uint64_t take_signed(struct cursor *cursor)
{
    return take_leb(cursor, true);
}

static uint64_t take_signed_32(struct cursor *cursor)
{
    return (uint64_t)(int64_t)(int32_t)take(cursor, 4);
}

static uintptr_t take_pointer(struct cursor *cursor, unsigned encoding)
{
    uintptr_t base = (encoding & 0x70) == POINTER_RELATIVE ? cursor->at : 0;
    switch (encoding & 0x0f) {
    case 0x0:
    case 0x4:
    case 0xc:
        return base + take(cursor, 8);
    case 0x3:
        return base + take(cursor, 4);
    case 0xb:
        return base + take_signed_32(cursor);
    default:
        cursor->failed = true;
        return 0;
    }
}

/* Returns where the entry ends. */
static uintptr_t take_length(struct cursor *cursor)
{
    uint64_t length = take(cursor, 4);
    cursor->failed |= length == 0 || length > MAX_ENTRY_BYTES;
    return cursor->at + length;
}

struct span {
    uintptr_t start, end;
};

/* A function's entry (FDE), with what it shares with others (CIE). */
struct description {
    struct span code, shared_instructions, instructions;
    uint64_t code_unit, data_unit;
    unsigned encoding;
    bool augmented, is_signal_frame;
};

static bool read_shared_entry(struct cursor cursor, struct description *description)
{
    description->shared_instructions.end = take_length(&cursor);
    cursor.at += 5; /* its id and version */
    struct cursor letters = cursor;
    for (unsigned count = 0; take(&cursor, 1); count++)
        cursor.failed |= count > 8;
    description->code_unit = take_unsigned(&cursor);
    description->data_unit = take_signed(&cursor);
    cursor.failed |= take(&cursor, 1) != REGISTER_RETURN;
    uint64_t letter = take(&letters, 1);
    description->augmented = letter == 'z';
    uint64_t data_bytes = description->augmented ? take_unsigned(&cursor) : 0;
    description->shared_instructions.start = cursor.at + data_bytes;
    for (; letter && !cursor.failed; letter = take(&letters, 1)) {
        if (letter == 'R')
            description->encoding = (unsigned)take(&cursor, 1);
        else if (letter == 'P')
            take_pointer(&cursor, (unsigned)take(&cursor, 1));
        else if (letter == 'L')
            cursor.at++;
        else if (letter == 'S')
            description->is_signal_frame = true;
        else if (letter != 'z' && letter != 'B') /* B: which key signs return addresses */
            return false;
    }
    return !cursor.failed;
}

/* The last entry that starts at or before `address`, by the index's sorted list, or 0. */
static uintptr_t search_index(struct memory_reader *reader, uintptr_t index, uintptr_t address)
{
    struct cursor cursor = {reader, index, false};
    uint64_t version = take(&cursor, 1), section_encoding = take(&cursor, 1);
    uint64_t count_encoding = take(&cursor, 1), entry_encoding = take(&cursor, 1);
    take_pointer(&cursor, (unsigned)section_encoding);
    uint64_t low = 0, high = take_pointer(&cursor, (unsigned)count_encoding);
    if (version != 1 || entry_encoding != POINTER_INDEX_ENTRY)
        return 0;
    uintptr_t list = cursor.at, found = 0;
    while (low < high && !cursor.failed) {
        uint64_t middle = low + (high - low) / 2;
        cursor.at = list + 8 * middle;
        if (index + take_signed_32(&cursor) > address) {
            high = middle;
        } else {
            found = index + take_signed_32(&cursor);
            low = middle + 1;
        }
    }
    return cursor.failed ? 0 : found;
}

static bool describe(struct memory_reader *reader, uintptr_t address,
                     struct description *description)
{
    const struct mapped_code *code = code_map_find(address);
    uintptr_t entry =
        code && code->unwind_index ? search_index(reader, code->unwind_index, address) : 0;
    if (!entry)
        return false;
    struct cursor cursor = {reader, entry, false}, shared = cursor;
    *description = (struct description){.instructions.end = take_length(&cursor)};
    shared.at = entry + 4 - take(&cursor, 4);
    if (cursor.failed || !read_shared_entry(shared, description))
        return false;
    description->code.start = take_pointer(&cursor, description->encoding);
    description->code.end =
        description->code.start + take_pointer(&cursor, description->encoding & 0x0f);
    uint64_t data_bytes = description->augmented ? take_unsigned(&cursor) : 0;
    description->instructions.start = cursor.at + data_bytes;
    return !cursor.failed && address >= description->code.start && address < description->code.end;
}

struct interpreter {
    struct cursor cursor;
    const struct description *description;
    uintptr_t reached, wanted;
    uintptr_t holds_from; /* the rule is the same from here to `reached` */
    struct frame_rule rule, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static void set_base_register(struct frame_rule *rule, uint64_t number)
{
    rule->base = number == REGISTER_SP   ? BASE_FROM_SP
                 : number == REGISTER_FP ? BASE_FROM_FP
                                         : BASE_UNKNOWN;
}

static void save_register(struct frame_rule *rule, uint64_t number, enum saved_fp where,
                          uint64_t offset)
{
    if ((int32_t)offset != (int64_t)offset)
        where = FP_LOST;
    if (number == REGISTER_FP) {
        rule->fp_offset = (int32_t)offset;
        rule->fp = (uint8_t)where;
    } else if (number == REGISTER_RETURN && where == FP_UNCHANGED) {
        rule->return_offset = -(int32_t)sizeof(uintptr_t);
        rule->return_address = HAS_LINK_REGISTER ? RETURN_IN_LINK : RETURN_AT_BASE;
    } else if (number == REGISTER_RETURN) {
        rule->return_offset = (int32_t)offset;
        rule->return_address = where == FP_AT_BASE ? RETURN_AT_BASE : RETURN_LOST;
    }
}

/* Compilers write one expression for a frame's base, and linkers another for their stubs. */
static void define_base_by_expression(struct interpreter *interpreter)
{
    enum { STUB_BYTES = 16, STUB_EXPRESSION_BYTES = 11, LITERAL_0 = 0x30 };
    struct cursor *cursor = &interpreter->cursor;
    struct frame_rule *rule = &interpreter->rule;
    uint64_t bytes = take_unsigned(cursor);
    uintptr_t end = cursor->at + bytes;
    uint64_t first = take(cursor, 1);
    rule->base_offset = (int32_t)take_signed(cursor);
    uint64_t second = take(cursor, 1);
    rule->base = BASE_UNKNOWN;
    if (first == OP_FP_PLUS && second == OP_DEREF && cursor->at == end) {
        rule->base = BASE_STORED_AT_FP;
    } else if (first == OP_SP_PLUS && second == OP_IP_PLUS && bytes == STUB_EXPRESSION_BYTES) {
        cursor->at += 3;
        uint64_t pushed_from = take(cursor, 1) - LITERAL_0;
        rule->base = BASE_FROM_SP;
        rule->base_offset = interpreter->wanted % STUB_BYTES >= pushed_from ? 16 : 8;
        interpreter->holds_from = UINTPTR_MAX; /* for no other address */
    }
    cursor->failed |= bytes > MAX_ENTRY_BYTES;
    cursor->at = end;
}

static void save_by_expression(struct interpreter *interpreter)
{
    struct cursor *cursor = &interpreter->cursor;
    uint64_t number = take_unsigned(cursor), bytes = take_unsigned(cursor);
    uintptr_t end = cursor->at + bytes;
    uint64_t first = take(cursor, 1), offset = take_signed(cursor);
    save_register(&interpreter->rule, number,
                  first == OP_FP_PLUS && cursor->at == end ? FP_AT_FP : FP_LOST, offset);
    cursor->failed |= bytes > MAX_ENTRY_BYTES;
    cursor->at = end;
}

static void interpret_one(struct interpreter *interpreter)
{
    struct cursor *cursor = &interpreter->cursor;
    struct frame_rule *rule = &interpreter->rule;
    uint64_t code_unit = interpreter->description->code_unit;
    uint64_t data_unit = interpreter->description->data_unit;
    uint64_t byte = take(cursor, 1), operand = byte & 0x3f;
    switch (byte >= CFA_ADVANCE ? byte - operand : byte) {
    case CFA_NOP:
    case CFA_TOGGLE_SIGNATURE: /* the walk strips a return address, signed or not */
        break;
    case CFA_ADVANCE:
        interpreter->reached += operand * code_unit;
        break;
    case CFA_ADVANCE_1:
    case CFA_ADVANCE_2:
    case CFA_ADVANCE_4:
        interpreter->reached += take(cursor, (size_t)1 << (byte - CFA_ADVANCE_1)) * code_unit;
        break;
    case CFA_OFFSET:
        save_register(rule, operand, FP_AT_BASE, take_unsigned(cursor) * data_unit);
        break;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_SIGNED:
        operand = take_unsigned(cursor);
        save_register(rule, operand, FP_AT_BASE,
                      take_leb(cursor, byte == CFA_OFFSET_SIGNED) * data_unit);
        break;
    case CFA_RESTORE:
        save_register(rule, operand, FP_UNCHANGED, 0);
        break;
    case CFA_RESTORE_EXTENDED:
    case CFA_SAME_VALUE:
        save_register(rule, take_unsigned(cursor), FP_UNCHANGED, 0);
        break;
    case CFA_UNDEFINED:
        operand = take_unsigned(cursor);
        save_register(rule, operand, FP_LOST, 0);
        if (operand == REGISTER_RETURN)
            rule->return_address = RETURN_NONE;
        break;
    case CFA_REGISTER:
        save_register(rule, take_unsigned(cursor), FP_LOST, 0);
        take_unsigned(cursor);
        break;
    case CFA_REMEMBER:
        cursor->failed |= interpreter->remembered_count == MAX_REMEMBERED;
        if (!cursor->failed)
            interpreter->remembered[interpreter->remembered_count++] = *rule;
        break;
    case CFA_RECALL:
        cursor->failed |= interpreter->remembered_count == 0;
        if (!cursor->failed)
            *rule = interpreter->remembered[--interpreter->remembered_count];
        break;
    case CFA_DEFINE:
        set_base_register(rule, take_unsigned(cursor));
        rule->base_offset = (int32_t)take_unsigned(cursor);
        break;
    case CFA_DEFINE_SIGNED:
        set_base_register(rule, take_unsigned(cursor));
        rule->base_offset = (int32_t)(take_signed(cursor) * data_unit);
        break;
    case CFA_DEFINE_REGISTER:
        set_base_register(rule, take_unsigned(cursor));
        break;
    case CFA_DEFINE_OFFSET:
        rule->base_offset = (int32_t)take_unsigned(cursor);
        break;
    case CFA_DEFINE_OFFSET_SIGNED:
        rule->base_offset = (int32_t)(take_signed(cursor) * data_unit);
        break;
    case CFA_DEFINE_EXPRESSION:
        define_base_by_expression(interpreter);
        break;
    case CFA_EXPRESSION:
        save_by_expression(interpreter);
        break;
    case CFA_ARGUMENTS_SIZE:
        take_unsigned(cursor);
        break;
    default:
        cursor->failed = true;
    }
}

static void interpret(struct interpreter *interpreter, struct span instructions)
{
    struct cursor *cursor = &interpreter->cursor;
    cursor->at = instructions.start;
    cursor->failed |= instructions.end - instructions.start > MAX_ENTRY_BYTES;
    while (cursor->at < instructions.end && interpreter->reached <= interpreter->wanted &&
           !cursor->failed) {
        interpret_one(interpreter);
        if (interpreter->reached <= interpreter->wanted &&
            interpreter->reached > interpreter->holds_from)
            interpreter->holds_from = interpreter->reached;
    }
}

/* Also tells for which addresses the rule holds. */
static struct frame_rule derive_rule(struct memory_reader *reader, uintptr_t address,
                                     struct span *holds)
{
    struct description description;
    if (!describe(reader, address, &description))
        return (struct frame_rule){.base = BASE_UNKNOWN};
    if (description.is_signal_frame)
        return (struct frame_rule){.base = BASE_IN_CONTEXT};
    struct interpreter interpreter = {.cursor.reader = reader,
                                      .description = &description,
                                      .reached = description.code.start,
                                      .holds_from = description.code.start,
                                      .wanted = address};
    save_register(&interpreter.rule, REGISTER_RETURN, FP_UNCHANGED, 0);
    interpret(&interpreter, description.shared_instructions);
    interpret(&interpreter, description.instructions);
    *holds =
        (struct span){interpreter.holds_from,
                      interpreter.reached > address ? interpreter.reached : description.code.end};
    if (interpreter.cursor.failed || interpreter.rule.return_address == RETURN_LOST)
        return (struct frame_rule){.base = BASE_UNKNOWN};
    if (interpreter.rule.return_address == RETURN_NONE)
        return (struct frame_rule){.base = BASE_NONE};
    return interpreter.rule;
}

/* Shared without a lock: an entry that two threads wrote at once fails its check. */
static struct cached_rule {
    uint64_t key_xor_bits, bits[2];
} cache[CACHED_RULES];

/* A rule is kept for the largest aligned piece of code in which it holds, of these sizes. Most
 * samples are at an address that is new, but near an old one. */
static const uintptr_t piece_bytes[] = {512, 64, 8, 1};

static uint64_t key_of(uintptr_t address, size_t size)
{
    uint64_t piece = address & -piece_bytes[size];
    return (piece * COUNT_OF(piece_bytes) + size) ^ (uint64_t)code_map_generation() << 50;
}

static struct cached_rule *cached_for(uint64_t key)
{
    return &cache[(key * 0x9e3779b97f4a7c15 >> 40) % CACHED_RULES];
}

/* The halves of two rules often differ alike, which would cancel out in a plain xor. */
static uint64_t mixed(const uint64_t bits[2])
{
    return bits[0] ^ bits[1] * 0x9e3779b97f4a7c15;
}

static bool holds_in_piece(struct span holds, uintptr_t address, size_t size)
{
    uintptr_t start = address & -piece_bytes[size];
    return start >= holds.start && start + piece_bytes[size] <= holds.end;
}

struct frame_rule frame_rule_at(struct memory_reader *reader, uintptr_t address)
{
    union {
        uint64_t bits[2];
        struct frame_rule rule;
    } found = {{0}};
    _Static_assert(sizeof found == sizeof found.bits, "the cache holds the whole rule");
    for (size_t size = 0; size < COUNT_OF(piece_bytes); size++) {
        uint64_t key = key_of(address, size);
        found.bits[0] = PEEK(cached_for(key)->bits[0]);
        found.bits[1] = PEEK(cached_for(key)->bits[1]);
        if ((PEEK(cached_for(key)->key_xor_bits) ^ mixed(found.bits)) == key)
            return found.rule;
    }
    struct span holds = {0};
    found.rule = derive_rule(reader, address, &holds);
    /* An unknown address may be in a module that the map is about to learn of. */
    if (found.rule.base == BASE_UNKNOWN)
        return found.rule;
    size_t size = 0;
    while (size + 1 < COUNT_OF(piece_bytes) && !holds_in_piece(holds, address, size))
        size++;
    uint64_t key = key_of(address, size);
    SHARE(cached_for(key)->bits[0], found.bits[0]);
    SHARE(cached_for(key)->bits[1], found.bits[1]);
    SHARE(cached_for(key)->key_xor_bits, key ^ mixed(found.bits));
    return found.rule;
}

uintptr_t function_start_of(struct memory_reader *reader, uintptr_t address)
{
    struct description description;
    return describe(reader, address, &description) ? description.code.start : 0;
}
