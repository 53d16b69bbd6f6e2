package APF::Message;

# A request or a response as it arrives. Accessors wait for what they return.

use v5.36;

use List::Util qw(pairs);

use APF::Loop qw(wait_until);

sub new ($class, %fields) {
    return bless { body => q{}, fields => {}, %fields }, $class;
}

# Every value of a header.
sub headers ($self, $name) {
    return ($self->wait_for_head->{fields}{ lc $name } // [])->@*;
}

# Its values joined by commas, or undef.
sub header ($self, $name) {
    my @values = $self->headers($name);

    return @values ? join ', ', @values : undef;
}

sub body ($self) {
    return $self->wait_for_end->{body};
}

sub body_so_far ($self) {
    return $self->{body};
}

sub has_head ($self) {
    return defined $self->{start};
}

# True once the whole message has come, or its connection has broken.
sub is_over ($self) {
    return $self->{complete} || $self->{broken};
}

sub is_complete ($self) {
    return !!$self->{complete};
}

sub wait_for_head ($self) {
    wait_until("the head of $self->{name}",
        sub { $self->has_head || $self->is_over });

    return $self;
}

sub wait_for_end ($self) {
    wait_until("the end of $self->{name}", sub { $self->is_over });

    return $self;
}

sub add_field ($self, $name, $value) {
    push $self->{fields}{ lc $name }->@*, $value;

    return;
}

# Consumes as much HTTP/1 as has come over the wire.
sub parse ($self, $wire) {
    my $input = \$wire->{input};

    $self->_parse_head($input)                  if !$self->has_head;
    $self->_parse_body($input, $wire->{closed}) if $self->has_head;
    $self->{broken} = 1 if $wire->{closed} && !$self->{complete};

    return;
}

sub _parse_head ($self, $input) {
    $self->{continued} = 1 if $$input =~ s{\AHTTP/1.1 100 .*?\r\n\r\n}{}s;

    my ($head) = $$input =~ /\A(.*?\r\n\r\n)/s or return;

    substr $$input, 0, length $head, q{};
    ($self->{start}, my @lines) = split /\r\n/, $head;
    $self->add_field(split /: */, $_, 2) for @lines;

    return;
}

sub _parse_body ($self, $input, $closed) {
    return if $self->{complete};

    my $length = $self->body_length;

    return $self->_parse_chunks($input)
        if !defined $length && $self->{fields}{'transfer-encoding'};

    my $wanted = defined $length ? $length - length $self->{body} : ~0 >> 1;

    $self->{body} .= substr $$input, 0, $wanted, q{};
    $self->{complete} =
        defined $length ? length $self->{body} == $length : $closed;

    return;
}

sub _parse_chunks ($self, $input) {
    while (my ($line, $hex) = $$input =~ /\A(([[:xdigit:]]+)\r\n)/) {
        my $size = hex $hex;

        return if length $$input < length($line) + $size + 2;

        $self->{body} .= substr $$input, length $line, $size;
        substr $$input, 0, length($line) + $size + 2, q{};

        return $self->{complete} = 1 if !$size;
    }

    return;
}

# Names and values from a hash, or from an array, which may repeat a name.
sub field_list ($headers) {
    return $headers->@* if ref $headers eq 'ARRAY';
    return map { $_ => $headers->{$_} } sort keys(($headers // {})->%*);
}

sub format_head ($start, @fields) {
    return join "\r\n", $start, (map { "$_->[0]: $_->[1]" } pairs @fields),
        "\r\n";
}

sub format_chunk ($bytes) {
    return sprintf "%x\r\n%s\r\n", length $bytes, $bytes;
}

1;
