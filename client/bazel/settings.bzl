"""A command-line setting that holds text, so that the rules need no Skylib."""

TextInfo = provider("The value of a text_flag.", fields = ["value"])

def _text_flag_impl(ctx):
    return TextInfo(value = ctx.build_setting_value)

text_flag = rule(_text_flag_impl, build_setting = config.string(flag = True))
