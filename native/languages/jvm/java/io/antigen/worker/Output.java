package io.antigen.worker;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** What tests print. It may hold credentials and is of no use to a verdict, so it is kept only on request. */
final class Output extends OutputStream {
    private static final int MAX_BYTES = 1 << 20;

    private volatile ByteArrayOutputStream kept;

    void keep(boolean isWanted) {
        kept = isWanted ? new ByteArrayOutputStream() : null;
    }

    String text() {
        return kept.toString(StandardCharsets.UTF_8);
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int start, int length) {
        ByteArrayOutputStream current = kept;
        if (current != null && current.size() < MAX_BYTES) {
            current.write(bytes, start, Math.min(length, MAX_BYTES));
        }
    }
}
