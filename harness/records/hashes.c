#include "harness/records/hashes.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <string.h>
#include <sys/stat.h>

#include "core/json.h"

_Static_assert(MDG_HASH_SIZE == BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1, "a hash is a digest in hex");

static void finish(struct sha256_ctx *state, char hash[MDG_HASH_SIZE]) {
  uint8_t digest[SHA256_DIGEST_SIZE];
  sha256_digest(state, sizeof digest, digest);
  base16_encode_update(hash, sizeof digest, digest);
  hash[MDG_HASH_SIZE - 1] = '\0';
}

void mdg_hash_text(const char *text, char hash[MDG_HASH_SIZE]) {
  struct sha256_ctx state;
  sha256_init(&state);
  sha256_update(&state, strlen(text), (const uint8_t *)text);
  finish(&state, hash);
}

mdg_status mdg_hash_file(const char *path, char hash[MDG_HASH_SIZE], mdg_error *error) {
  struct stat about;
  hash[0] = '\0';
  if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) return MDG_OK;
  FILE *stream = fopen(path, "rbe");
  if (!stream) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", path, strerror(errno));
  struct sha256_ctx state;
  uint8_t chunk[1 << 14];
  sha256_init(&state);
  while (!feof(stream) && !ferror(stream)) sha256_update(&state, fread(chunk, 1, sizeof chunk, stream), chunk);
  const int cause = ferror(stream) ? errno : 0;
  (void)fclose(stream);
  if (cause) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", path, strerror(cause));
  finish(&state, hash);
  return MDG_OK;
}

mdg_status mdg_hash_case(const mdg_case *input, json_t *list, mdg_error *error) {
  json_auto_t *seen = json_object();
  for (int64_t f = 0; f < input->files.count; f++) {
    const char *path = input->files.paths[f];
    char hash[MDG_HASH_SIZE];
    if (json_object_get(seen, path)) continue;
    MDG_TRY(mdg_json_status(json_object_set_new_nocheck(seen, path, json_true()), error));
    MDG_TRY(mdg_hash_file(path, hash, error));
    json_t *entry = json_pack("{so so}", "file", mdg_json_text(basename(path)), "hash", mdg_json_text(hash));
    MDG_TRY(mdg_json_append(list, entry, error));
  }
  return MDG_OK;
}
