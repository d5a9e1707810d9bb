#include "model/target.h"

#include <stdlib.h>
#include <string.h>

#include "model/lexer.h"

enum { MIN_ARCH = 10 };

/* NVIDIA publishes these; they do not follow from the major version. */
static int family_of(int arch)
{
    static const struct {
        int member;
        int family;
    } families[] = {{103, 100}, {107, 100}, {121, 120}};
    for (size_t i = 0; i < sizeof families / sizeof families[0]; i++) {
        if (families[i].member == arch) {
            return families[i].family;
        }
    }
    return arch;
}

static bool image_runs_on(struct gpu_image image, int arch)
{
    if (arch_is_amd(arch) || arch_is_amd(image.arch)) {
        return arch == image.arch;
    }
    if (arch < image.arch) {
        return false;
    }
    if (image.suffix == 'a') {
        return arch == image.arch;
    }
    if (image.suffix == 'f') {
        return family_of(arch) == family_of(image.arch);
    }
    return image.is_ptx || arch / 10 == image.arch / 10;
}

/* Machine code above PTX, then newer above older, then the more specific. */
static int image_order(struct gpu_image image)
{
    int specificity = image.suffix == 'a' ? 2 : image.suffix == 'f';
    return (image.is_ptx ? 1 : 1 << 20) + image.arch * 3 + specificity;
}

/*
 * Beside code for one architecture or family, nvcc embeds plain PTX of the same source, in which
 * all that needs those features is a stub. On another GPU that would run, and do nothing.
 */
static bool may_be_stub_on(const struct target *target, struct gpu_image image, int arch)
{
    for (size_t i = 0; image.suffix == '\0' && i < target->image_count; i++) {
        struct gpu_image specific = target->images[i];
        if (specific.arch == image.arch && specific.suffix && !image_runs_on(specific, arch)) {
            return true;
        }
    }
    return false;
}

/* From the specifications in ROCm's documentation, which calls it LDS. */
static int amd_max_shared_memory(int arch)
{
    enum { GFX950 = FIRST_AMD_ARCH + 0x950, GFX1201 = FIRST_AMD_ARCH + 0x1201 };
    if (arch > GFX1201) {
        return 0;
    }
    return (arch == GFX950 ? 160 : 64) * 1024;
}

int arch_max_shared_memory(int arch)
{
    if (arch_is_amd(arch)) {
        return amd_max_shared_memory(arch);
    }
    /* From the table of compute capabilities in NVIDIA's CUDA programming guide, in KiB. */
    static const struct {
        int arch;
        int size;
    } sizes[] = {{70, 96},  {72, 96},   {75, 64},   {80, 163},  {86, 99},   {87, 163}, {89, 99},
                 {90, 227}, {100, 227}, {101, 227}, {103, 227}, {110, 227}, {120, 99}, {121, 99}};
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        if (sizes[i].arch == arch) {
            return sizes[i].size * 1024;
        }
    }
    return arch > 0 && arch < 70 ? LEAST_SHARED_MEMORY : 0;
}

int target_affinity(const struct target *target, int arch)
{
    if (target_is_host(target)) {
        return arch == 0;
    }
    for (size_t i = 0; i < target->image_count; i++) {
        if (image_runs_on(target->images[i], arch)) {
            bool is_stub = may_be_stub_on(target, target->images[i], arch);
            return is_stub ? 0 : image_order(target->images[i]);
        }
    }
    return 0;
}

tc_status target_add_image(struct gpu_image image, void *target)
{
    if (image.arch < MIN_ARCH) {
        return fail(TC_ERROR_CORRUPT,
                    "its device code is damaged: it is for sm_%d, which is no GPU", image.arch);
    }
    struct target *set = target;
    if (!target_is_host(set) && target_is_amd(set) != arch_is_amd(image.arch)) {
        return fail(TC_ERROR_ARGUMENT, "one entry cannot be for both NVIDIA's and AMD's GPUs; add "
                                       "a variant for each");
    }
    size_t at = 0;
    while (at < set->image_count && image_order(set->images[at]) > image_order(image)) {
        at++;
    }
    if (at < set->image_count && image_order(set->images[at]) == image_order(image)) {
        return TC_OK;
    }
    if (set->image_count == MAX_TARGET_IMAGES) {
        return fail(TC_ERROR_UNSUPPORTED, "there are more than %d GPU targets", MAX_TARGET_IMAGES);
    }
    memmove(&set->images[at + 1], &set->images[at], (set->image_count - at) * sizeof image);
    set->images[at] = image;
    set->image_count++;
    return TC_OK;
}

/* Plain PTX runs on every later GPU, which only other plain PTX does. */
static bool is_open_ended(struct gpu_image image)
{
    return image.is_ptx && image.suffix == '\0';
}

static bool runs_wherever(const struct target *target, struct gpu_image image)
{
    for (size_t i = 0; i < target->image_count; i++) {
        struct gpu_image own = target->images[i];
        bool covers = is_open_ended(own) || !is_open_ended(image);
        for (int arch = image.arch; arch < image.arch + 10; arch++) {
            covers &= !image_runs_on(image, arch) || image_runs_on(own, arch);
        }
        if (covers && !may_be_stub_on(target, own, image.arch)) {
            return true;
        }
    }
    return false;
}

bool target_intersect(struct target *target, const struct target *other)
{
    const struct target *sides[] = {target, other};
    struct target both = {0};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side]->image_count && both.image_count < MAX_TARGET_IMAGES;
             i++) {
            if (runs_wherever(sides[1 - side], sides[side]->images[i])) {
                (void)target_add_image(sides[side]->images[i], &both);
            }
        }
    }
    bool is_host = target_is_host(target) && target_is_host(other);
    *target = both;
    return is_host || !target_is_host(&both);
}

static bool parse_image(struct token token, struct gpu_image *image)
{
    *image = (struct gpu_image){.is_ptx = starts_with(token.text, "compute_")};
    if (!image->is_ptx && !starts_with(token.text, "sm_")) {
        image->arch = arch_from_amd_name(token.text, (size_t)token.length);
        return image->arch != 0;
    }
    const char *digits = strchr(token.text, '_') + 1;
    size_t digit_count = strspn(digits, "0123456789");
    const char *end = digits + digit_count;
    if (*end == 'a' || *end == 'f') {
        image->suffix = *end++;
    }
    image->arch = digit_count > 0 && digit_count <= 4 ? (int)strtol(digits, NULL, 10) : 0;
    return image->arch >= MIN_ARCH && end == token.text + token.length;
}

tc_status target_parse(const char *text, struct target *target)
{
    struct lexer lexer = lexer_start("target", text);
    target->image_count = 0;
    if (lexer_accept(&lexer, "host")) {
        return lexer_expect_end(&lexer);
    }
    do {
        struct gpu_image image;
        if (!parse_image(lexer.token, &image)) {
            return fail_syntax(&lexer,
                               "expected host, or a GPU such as sm_90a or compute_80, or gfx942");
        }
        lexer_take(&lexer);
        tc_status status = target_add_image(image, target);
        if (status != TC_OK) {
            return status;
        }
    } while (lexer_accept(&lexer, ","));
    return lexer_expect_end(&lexer);
}

tc_status target_parse_arch(const char *text, int *arch)
{
    struct target target;
    TRY(target_parse(text, &target));
    if (target.image_count > 1 || (target.image_count == 1 && target.images[0].is_ptx)) {
        return fail(TC_ERROR_ARGUMENT, "target: expected one architecture such as sm_90, not %s",
                    text);
    }
    *arch = target_is_host(&target) ? 0 : target.images[0].arch;
    return TC_OK;
}

const char *target_print(const struct target *target, struct arena *arena)
{
    if (target_is_host(target)) {
        return "host";
    }
    struct text text = {0};
    for (size_t i = 0; i < target->image_count; i++) {
        const struct gpu_image *image = &target->images[i];
        text_separate(&text, ",");
        if (image->is_ptx) {
            text_add(&text, "compute_%d%.1s", image->arch, &image->suffix);
        } else {
            text_add(&text, "%s%.1s", arch_name(image->arch).text, &image->suffix);
        }
    }
    return text_finish(&text, arena);
}

int32_t target_text_device_type(const char *text)
{
    if (same_text(text, "host")) {
        return TC_DEVICE_HOST;
    }
    return starts_with(text, "gfx") ? TC_DEVICE_ROCM : TC_DEVICE_CUDA;
}
