from ._choices import Choices as Choices
from ._csv import to_csv as to_csv
from ._labels import spellings as spellings
from ._matrix import read_matrix as read_matrix
from ._roles import Roles as Roles
from ._study_tables import study_predictor as study_predictor, tell_table as tell_table
from ._table import Table as Table, has_choices as has_choices, study_of as study_of
