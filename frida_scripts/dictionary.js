// Keeps a copy of each dictionary that the process hands to zstd for compressing. It changes nothing.

// Which argument is the dictionary. Its size is the next one.
const LOADERS = {
  ZSTD_createCDict: 0,
  ZSTD_createCDict_byReference: 0,
  ZSTD_createCDict_advanced: 0,
  ZSTD_CCtx_loadDictionary: 1,
  ZSTD_CCtx_loadDictionary_byReference: 1,
  ZSTD_CCtx_loadDictionary_advanced: 1,
  ZSTD_compressBegin_usingDict: 1,
  ZSTD_initCStream_usingDict: 1,
  ZSTD_compress_usingDict: 5,
};
const MAX_BYTES = 16 * 1024 * 1024;
const MAX_DICTIONARIES = 8;

const found = new Map();
const hooked = new Set();

function keep(address, size) {
  if (address.isNull() || size.isNull() || size.compare(MAX_BYTES) > 0 || found.size === MAX_DICTIONARIES) return;
  const data = address.readByteArray(size.toUInt32());
  found.set(Checksum.compute("sha256", data), data);
}

// It is told of the libraries that are there already, and of each later one before its code runs.
Process.attachModuleObserver({
  onAdded(module) {
    for (const { name, address } of module.enumerateExports()) {
      if (!Object.hasOwn(LOADERS, name) || hooked.has(address.toString())) continue;
      hooked.add(address.toString());
      Interceptor.attach(address, args => keep(args[LOADERS[name]], args[LOADERS[name] + 1]));
    }
  },
});

rpc.exports = {
  hooks: () => hooked.size,
  count: () => found.size,
  dictionary: at => [...found.values()][at],
};
