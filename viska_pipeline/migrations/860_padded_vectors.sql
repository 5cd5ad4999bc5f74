-- Every vector is now padded with zeros to a multiple of 32 numbers, which changes no distance.
update okf_chunks
set embedding = embedding::real [] || array_fill(0::real, array[32 - cardinality(embedding::real []) % 32])
where cardinality(embedding::real []) % 32 <> 0;
