package APF::Wire;

# One end of a connection that never blocks. A subclass's on_input() consumes
# {input}, and is called once more when the connection has {closed}.

use v5.36;

use Carp qw(croak);
use IO::Socket::INET;
use Socket qw(IPPROTO_TCP SHUT_WR TCP_NODELAY);

use APF::Loop qw(unwatch watch);

my $BLOCK_BYTES = 256 * 1024;

sub new ($class, $socket, %fields) {
    my $self =
        bless { socket => $socket, input => q{}, output => q{}, %fields },
        $class;

    setsockopt $socket, IPPROTO_TCP, TCP_NODELAY, 1;
    watch($socket, $self);

    return $self;
}

# Options: from, a source address in 127/8; tls, options of IO::Socket::SSL.
sub dial ($class, $address, %options) {
    my $socket = IO::Socket::INET->new(
        PeerAddr => $address,
        Timeout  => 30,
        $options{from} ? (LocalAddr => $options{from}) : (),
    ) or croak "cannot connect to $address: $@";

    if ($options{tls}) {
        require IO::Socket::SSL;

        IO::Socket::SSL->start_SSL($socket, Timeout => 30, $options{tls}->%*)
            or croak 'no TLS: ', IO::Socket::SSL::errstr();
    }

    return $class->new($socket);
}

sub put ($self, $bytes) {
    $self->{output} .= $bytes;
    $self->_flush;

    return $self;
}

# Closes this direction, once all is sent.
sub half_close ($self) {
    $self->{ending} = 1;

    return $self->put(q{});
}

sub hang_up ($self) {
    return if $self->{closed}++;

    unwatch($self->{socket});
    $self->{socket}->close;
    $self->on_input;

    return;
}

sub is_closed ($self) {
    return !!$self->{closed};
}

# Stops reading, as a slow peer does, until resume().
sub stall ($self) {
    unwatch($self->{socket});

    return $self;
}

sub resume ($self) {
    watch($self->{socket}, $self);

    return $self;
}

sub wants_to_write ($self) {
    return length $self->{output};
}

sub on_ready ($self) {
    $self->_flush;

    my $count = $self->{socket}
        ->sysread($self->{input}, $BLOCK_BYTES, length $self->{input});

    return $self->on_input if $count;
    return $self->hang_up  if defined $count || !$!{EAGAIN};
    return;
}

sub _flush ($self) {
    local $SIG{PIPE} = 'IGNORE';

    return if $self->{closed};

    while (length $self->{output}) {
        my $count = $self->{socket}->syswrite($self->{output}, $BLOCK_BYTES);

        return if !$count && $!{EAGAIN};

        # After an error there may still be an answer to read.
        substr $self->{output}, 0, $count || length $self->{output}, q{};
    }

    shutdown $self->{socket}, SHUT_WR if delete $self->{ending};

    return;
}

1;
