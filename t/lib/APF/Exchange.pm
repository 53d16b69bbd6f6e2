package APF::Exchange;

# A request at the backend, and the connection on which to answer it.
# APF::Message has header() and body(); APF::Wire has put() and hang_up().

use v5.36;

use parent qw(APF::Wire APF::Message);

use APF::Loop qw(wait_until);

sub new ($class, $socket, $backend) {
    return $class->SUPER::new($socket,
        APF::Message->new(name => 'a request', backend => $backend)->%*);
}

sub method ($self) {
    return (split / /, $self->{start})[0];
}

sub target ($self) {
    return (split / /, $self->{start})[1];
}

# Options: status (200), headers, body ("ok").
sub respond ($self, %options) {
    my $body = $options{body} // 'ok';
    my $head = _head(\%options, 'Content-Length' => length $body);

    return $self->put($self->method eq 'HEAD' ? $head : $head . $body)->finish;
}

# Sends only the head, for stream() and finish() to follow. Options: status,
# headers, and chunked, which is otherwise false: the body ends at the close.
sub begin ($self, %options) {
    $self->{chunked} = $options{chunked};

    return $self->put(
        _head(\%options, $self->{chunked} ? qw(Transfer-Encoding chunked) : ())
    );
}

sub stream ($self, $bytes) {
    return $self->put(
        $self->{chunked} ? APF::Message::format_chunk($bytes) : $bytes);
}

sub finish ($self) {
    $self->{backend}->on_departure($self);

    return $self->stream(q{})->half_close;
}

# What came after the request, as in a tunnel.
sub tunnelled ($self) {
    return $self->{input};
}

sub wait_for_close ($self) {
    return wait_until('nginx to close ' . $self->target,
        sub { $self->is_closed });
}

sub body_length ($self) {
    my $is_chunked = $self->header('Transfer-Encoding');

    return $is_chunked ? undef : $self->header('Content-Length') // 0;
}

sub on_input ($self) {
    my $is_new = !$self->has_head;

    $self->parse($self);
    $self->{backend}->on_arrival($self)   if $is_new && $self->has_head;
    $self->{backend}->on_departure($self) if $self->is_closed;

    return;
}

sub _head ($options, @fields) {
    my $status = $options->{status} // 200;

    return APF::Message::format_head(
        "HTTP/1.1 $status Test",
        Connection => $status == 101 ? 'upgrade' : 'close',
        APF::Message::field_list($options->{headers}), @fields
    );
}

1;
