/* zstd calls these two weak functions if anything defines them, and a program that traces its own
 * zstd does. Hidden ones keep our copy from calling into the program. */
unsigned long long ZSTD_trace_compress_begin(const void *compressor);
void ZSTD_trace_compress_end(unsigned long long token, const void *statistics);

unsigned long long ZSTD_trace_compress_begin(const void *compressor)
{
    (void)compressor;
    return 0;
}

void ZSTD_trace_compress_end(unsigned long long token, const void *statistics)
{
    (void)token;
    (void)statistics;
}
