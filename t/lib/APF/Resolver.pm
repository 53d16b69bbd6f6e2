package APF::Resolver;

# A name server on loopback. It knows no name until answer() gives all of them
# one address.

use v5.36;

use Carp qw(croak);
use IO::Socket::INET;

use APF::Loop qw(watch);

sub new ($class) {
    my $socket = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Proto => 'udp')
        or croak "cannot bind: $@";
    my $self = bless { socket => $socket }, $class;

    watch($socket, $self);

    return $self;
}

sub address ($self) {
    return '127.0.0.1:' . $self->{socket}->sockport;
}

sub answer ($self, $address) {
    $self->{answer} = inet_aton($address);

    return $self;
}

sub wants_to_write ($self) {
    return 0;
}

sub on_ready ($self) {
    my $peer = $self->{socket}->recv(my $query, 512) or return;
    my ($id, $question) = unpack 'n x10 a*', $query;
    my $found = $self->{answer} ? 1 : 0;

    # The header, the question, and an A record that points back at its name.
    my $reply = pack 'n6 a*', $id, $found ? 0x8180 : 0x8183, 1, $found, 0, 0,
        $question;

    $reply .= pack 'n3 N n/a', 0xC00C, 1, 1, 1, $self->{answer} if $found;

    return $self->{socket}->send($reply, 0, $peer);
}

1;
