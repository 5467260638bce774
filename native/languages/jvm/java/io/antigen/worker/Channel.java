package io.antigen.worker;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** The connection to Antigen. A message is a count and that many strings, each preceded by its length in bytes. */
public final class Channel {
    private final DataInputStream input;
    private final DataOutputStream output;

    private Channel(Socket socket) throws IOException {
        input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        output = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    }

    /** {@code control} is a loopback port and, after a space, the token that proves who is calling. */
    public static Channel connect(String control) throws IOException {
        String[] portAndToken = control.split(" ");
        Channel channel = open(Integer.parseInt(portAndToken[0]));
        channel.send(portAndToken[1]);
        return channel;
    }

    static Channel open(int port) throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress("127.0.0.1", port));
        return new Channel(socket);
    }

    void close() throws IOException {
        input.close();
    }

    public List<String> receive() throws IOException {
        List<String> message = new ArrayList<>();
        for (int left = input.readInt(); left > 0; left--) {
            message.add(new String(input.readNBytes(input.readInt()), StandardCharsets.UTF_8));
        }
        return message;
    }

    public synchronized void send(String... message) throws IOException {
        note(message);
        output.flush();
    }

    /** It goes out with the next message that is sent. */
    public synchronized void note(String... message) {
        try {
            output.writeInt(message.length);
            for (String part : message) {
                byte[] bytes = part.getBytes(StandardCharsets.UTF_8);
                output.writeInt(bytes.length);
                output.write(bytes);
            }
        } catch (IOException lost) {
            throw new UncheckedIOException(lost);
        }
    }

    /** Returns once Antigen has dealt with all that was noted, so that no later request of a test can overtake it. */
    synchronized void sync() {
        try {
            send("sync");
            receive();
        } catch (IOException lost) {
            throw new UncheckedIOException(lost);
        }
    }
}
