package io.antigen.worker;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.InvalidAlgorithmParameterException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.Provider;
import java.security.Security;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.ManagerFactoryParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.TrustManagerFactorySpi;
import javax.net.ssl.X509TrustManager;

/** Adds the proxy's certificate authority to whatever a test trusts, so that the proxy can read its HTTPS. */
final class Trust extends Provider {
    private static final long serialVersionUID = 1;
    /** By the name of the trust store. Some clients ask for the default with every request. */
    private static final Map<String, TrustManager[]> DEFAULTS = new ConcurrentHashMap<>();

    private Trust(String authority) {
        super("Antigen", "1", "Trusts Antigen's proxy");
        for (String algorithm : List.of("PKIX", "SunX509")) {
            List<String> aliases = algorithm.equals("PKIX") ? List.of("SunPKIX", "X509", "X.509") : List.of();
            putService(new Service(this, "TrustManagerFactory", algorithm, Factory.class.getName(), aliases, null) {
                @Override
                public Object newInstance(Object parameter) {
                    return new Factory(algorithm, authority);
                }
            });
        }
    }

    /** {@code authority} is a certificate in PEM. */
    static void install(String authority) {
        Security.insertProviderAt(new Trust(authority), 1);
    }

    private static final class Factory extends TrustManagerFactorySpi {
        private final String algorithm;
        private final String authority;
        private TrustManager[] managers;

        Factory(String algorithm, String authority) {
            this.algorithm = algorithm;
            this.authority = authority;
        }

        @Override
        protected void engineInit(KeyStore store) throws KeyStoreException {
            String name = System.getProperty("javax.net.ssl.trustStore", "");
            managers = store == null ? DEFAULTS.get(name) : null;
            if (managers != null) {
                return;
            }
            try {
                TrustManagerFactory original = TrustManagerFactory.getInstance(algorithm, "SunJSSE");
                original.init(store);
                managers = widen(original);
            } catch (GeneralSecurityException | IOException failure) {
                throw new KeyStoreException(failure);
            }
            if (store == null) {
                DEFAULTS.put(name, managers);
            }
        }

        @Override
        protected void engineInit(ManagerFactoryParameters parameters) throws InvalidAlgorithmParameterException {
            try {
                TrustManagerFactory original = TrustManagerFactory.getInstance(algorithm, "SunJSSE");
                original.init(parameters);
                managers = widen(original);
            } catch (GeneralSecurityException | IOException failure) {
                throw new InvalidAlgorithmParameterException(failure);
            }
        }

        @Override
        protected TrustManager[] engineGetTrustManagers() {
            return managers.clone();
        }

        private TrustManager[] widen(TrustManagerFactory original) throws GeneralSecurityException, IOException {
            KeyStore trusted = KeyStore.getInstance("JKS");
            trusted.load(null, null);
            for (var certificate : ((X509TrustManager) original.getTrustManagers()[0]).getAcceptedIssuers()) {
                trusted.setCertificateEntry("own" + trusted.size(), certificate);
            }
            var pem = new ByteArrayInputStream(authority.getBytes(StandardCharsets.US_ASCII));
            trusted.setCertificateEntry("antigen", CertificateFactory.getInstance("X.509").generateCertificate(pem));
            original.init(trusted);
            return original.getTrustManagers();
        }
    }
}
