package sun.nio.ch;

import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.nio.channels.spi.SelectorProvider;

/** A channel that connects where {@link RoutedProvider#redirect} says. */
final class RoutedChannel extends SocketChannelImpl {
    RoutedChannel(SelectorProvider provider) throws IOException {
        super(provider);
    }

    RoutedChannel(SelectorProvider provider, ProtocolFamily family) throws IOException {
        super(provider, family);
    }

    @Override
    public boolean connect(SocketAddress remote) throws IOException {
        return super.connect(RoutedProvider.redirect.apply(remote));
    }

    @Override
    void blockingConnect(SocketAddress remote, long nanos) throws IOException {
        super.blockingConnect(RoutedProvider.redirect.apply(remote), nanos);
    }
}
