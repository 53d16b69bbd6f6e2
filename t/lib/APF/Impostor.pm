package APF::Impostor;

# A server on loopback that answers whatever it is sent with the same bytes.

use v5.36;

use Carp qw(croak);
use IO::Socket::INET;

use APF::Loop qw(unwatch watch);

sub new ($class, $answer) {
    my $socket = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 8)
        or croak "cannot listen: $@";
    my $self = bless { socket => $socket, answer => $answer, calls => 0 },
        $class;

    watch($socket, $self);

    return $self;
}

sub address ($self) {
    return '127.0.0.1:' . $self->{socket}->sockport;
}

sub answer ($self, $answer) {
    $self->{answer} = $answer;

    return $self;
}

sub calls ($self) {
    return $self->{calls};
}

sub wants_to_write ($self) {
    return 0;
}

sub on_ready ($self) {
    my ($socket, $server) = $self->@{qw(socket server)};

    if (!$server) {
        my $peer = $socket->accept or return;

        return watch($peer, bless { socket => $peer, server => $self },
            ref $self);
    }

    return unwatch($socket) if !sysread $socket, my $command, 65_536;

    $server->{calls}++;

    return send $socket, $server->{answer}, MSG_NOSIGNAL;
}

1;
