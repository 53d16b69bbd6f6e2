package Bench::Service;

# A backend that takes as long as each request asks, and keeps the accounts.
# It runs in AnyEvent's loop, as the callers do, so both read one clock.

use v5.36;

use AnyEvent;
use AnyEvent::Handle;
use AnyEvent::Socket qw(tcp_server);
use AnyEvent::TLS;

use APF::Certificate qw(certificate);
use APF::Loop        qw(free_address now);

# With tls, it takes only TLS.
sub new ($class, %options) {
    my $self = bless { address => free_address(), visits => [] }, $class;
    my @tls = $options{tls} ? (tls => 'accept', tls_ctx => _tls_context()) : ();

    my ($host, $port) = split /:/, $self->{address};

    $self->{listener} = tcp_server $host, $port,
        sub ($socket, @) { $self->_accept($socket, @tls) }, sub { 1024 };

    return $self;
}

sub address ($self) {
    return $self->{address};
}

# Ends the accounts of one run, and returns when each visit began and ended.
sub close_accounts ($self) {
    my @visits = splice $self->{visits}->@*;

    $_->{to} //= now() for @visits;

    return @visits;
}

sub _tls_context () {
    my $stem = certificate('/CN=localhost');

    return AnyEvent::TLS->new(cert_file => "$stem.crt",
        key_file => "$stem.key");
}

sub _accept ($self, $socket, @tls) {
    my $handle;

    $handle = AnyEvent::Handle->new(
        fh       => $socket,
        no_delay => 1,
        on_error => sub { $handle->destroy },
        on_read  => sub {
            $self->_serve($handle, $1)
                if $handle->{rbuf} =~ s/\A(.*?)\r\n\r\n//s;
        },
        @tls,
    );

    return;
}

# Other requests are kube-apiserver's probes.
sub _serve ($self, $handle, $head) {
    my ($ms, $tenant) = $head =~ /\?ms=(\d+)&tenant=(\w+)/
        or return _answer($handle, 0);
    my $visit = { tenant => $tenant, from => now() };

    push $self->{visits}->@*, $visit;
    AnyEvent->now_update;

    $visit->{timer} = AE::timer $ms / 1000, 0, sub {
        delete $visit->{timer};
        $visit->{to} = now();
        _answer($handle, $visit->{to} - $visit->{from});
    };

    return;
}

sub _answer ($handle, $seconds) {
    return $handle->push_write("HTTP/1.1 200 OK\r\nX-Seconds: $seconds\r\n"
            . "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}");
}

1;
