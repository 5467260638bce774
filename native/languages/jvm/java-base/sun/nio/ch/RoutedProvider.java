package sun.nio.ch;

import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.util.function.UnaryOperator;

/** The JDK's own provider, but for where its channels connect. A selector takes no channel from outside this package. */
public final class RoutedProvider extends SelectorProviderImpl {
    public static volatile UnaryOperator<SocketAddress> redirect;

    public RoutedProvider() {}

    @Override
    public AbstractSelector openSelector() throws IOException {
        return DefaultSelectorProvider.get().openSelector();
    }

    @Override
    public SocketChannel openSocketChannel() throws IOException {
        return new RoutedChannel(this);
    }

    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        return family == StandardProtocolFamily.UNIX ? super.openSocketChannel(family) : new RoutedChannel(this, family);
    }
}
